/* stall.h: tells whether a pool's tasks can go on as they are, or only if more work is let in.
 *
 * No runtime can know that for sure, since a sleeping task may be about to feed the others or may
 * be a heartbeat. So the answer has degrees, and whoever acts on it starts gently. */
#ifndef POOL_STALL_H
#define POOL_STALL_H

#include "wait/executor.h"

#include <weir.h>

/* How often code that is held back should ask. */
#define STALL_CHECK_PERIOD WEIR_MS(50)

enum stall_degree {
    STALL_NONE,     /* a task is running, or one has ended lately */
    STALL_POSSIBLE, /* all wait, but most of them will wake by themselves */
    STALL_LIKELY,   /* most wait for each other, and the rest hold nothing that those need */
    STALL_CERTAIN   /* nothing in the pool will wake by itself */
};

struct stall {
    enum stall_degree degree;
    weir_time duration; /* for which it has been at least likely, since a task last ended */
};

struct stall_detector {
    struct wait_counts outside_waits; /* of threads that are not the pool's own */
    /* Ended tasks that were their spawner's only loan. A full pool can run any number of these and
     * be as stuck as before, as when a heartbeat starts a task at each beat. */
    ATOMIC(uint64_t) passers_by;
    struct lock lock;
    uint64_t completed, progress;
    weir_time looked_at, counted_to;
    struct stall last;
};

/* The caller must be about to wait again, since it does not count as running. */
struct stall pool_stall(weir_pool *pool);
/* How many tasks to let past a bound after a stall of this length. */
size_t stall_allowance(const weir_pool *pool, weir_time duration);

#endif
