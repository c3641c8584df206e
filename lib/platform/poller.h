/* poller.h: one thread's set of descriptors to watch. Each is reported once for each arming. */
#ifndef PLATFORM_POLLER_H
#define PLATFORM_POLLER_H

#include "platform/parker.h"

/* Whether poller_describe always gives one entry, which stands for later armings too. */
#ifdef WEIR_PLATFORM_POSIX
enum { POLLER_IS_DESCRIPTOR = false };
#else
enum { POLLER_IS_DESCRIPTOR = true };
#endif

struct poller;

/* These two return 0 or a negative errno. */
int poller_create(struct poller **poller);
/* Replaces the events watched on fd. -EPERM: it cannot be watched, and is always ready. */
int poller_arm(struct poller *poller, int fd, int events);
void poller_disarm(struct poller *poller, int fd);
void poller_destroy(struct poller *poller);

/* Writes what to give poll() in order to sleep until an armed descriptor is ready. Returns the
 * number of entries, which is at most 1, or the number of armed descriptors if that is more. */
size_t poller_describe(const struct poller *poller, struct pollfd *fds);
/* Fills `ready` and returns the count. Never sleeps. */
int poller_collect(struct poller *poller, struct pollfd ready[BATCH_MOST]);

#endif
