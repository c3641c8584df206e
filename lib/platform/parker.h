/* parker.h: puts one thread to sleep until another wakes it. A wake that comes first is kept for
 * the next sleep, and any sleep may end early, so sleepers loop on their own condition. */
#ifndef PLATFORM_PARKER_H
#define PLATFORM_PARKER_H

#include "platform/futex.h"

/* How many parker_open takes. */
#ifdef WEIR_PLATFORM_POSIX
enum { PARKER_DESCRIPTORS = 2 };
#else
enum { PARKER_DESCRIPTORS = 1 };
#endif

struct parker {
    ATOMIC(unsigned) state;
    struct bell bell;
    /* The ends of the descriptor that interrupts parker_poll, or -1. They may be the same. */
    int read_end;
    ATOMIC(int) write_end;
    ATOMIC(unsigned) writers; /* wakers that may be using write_end */
};

/* A parker must outlive every thread that might wake it. */
void parker_init(struct parker *parker);
void parker_park(struct parker *parker, weir_time deadline);
/* Any thread, or a signal handler. */
void parker_unpark(struct parker *parker);

/* Lets parker_unpark interrupt parker_poll. Returns 0 or a negative errno. */
int parker_open(struct parker *parker);
void parker_close(struct parker *parker);
/* Like parker_park, but also ends when a descriptor is ready. fds[0] is left for the parker's own
 * use. Returns how many of the others are ready, or a negative errno. Keeps errno. */
int parker_poll(struct parker *parker, struct pollfd *fds, size_t count, weir_time deadline);

/* poll(), with a deadline. A signal gives 0. Otherwise as parker_poll. */
int poll_until(struct pollfd *fds, size_t count, weir_time deadline);

#endif
