/* prober.h: reads the kernel's files for a pool, on a thread with a table of descriptors of its
 * own.
 *
 * A program may close a descriptor and count on getting the same number from its next open. So no
 * thread that shares its table may open a file behind its back. The monitor cannot leave that table
 * itself: it starts threads, which would inherit its table, and wakes others through theirs. */
#ifndef BASE_PROBER_H
#define BASE_PROBER_H

#include "platform/lock.h"
#include "platform/os_thread.h"

struct placement;

/* Zeroed but for the first two members, it is ready. Its thread starts on demand. */
struct prober {
    const struct placement *placement;
    const char *pool_name;
    struct lock lock;
    ATOMIC(unsigned) state;
    void (*fn)(void *arg);
    void *arg;
    bool is_running, shares_table;
    struct os_thread os_thread;
};

/* Calls fn(arg) on that thread, and waits for it. False if it could not be called there. */
bool prober_call(struct prober *prober, void (*fn)(void *arg), void *arg);
/* Ends the thread, until the next call. */
void prober_stop(struct prober *prober);
/* The same for a pool that has gone idle, unless the process is exiting. */
void prober_rest(struct prober *prober);

#endif
