/* blocking.h: a pool's calls that block. Each needs one of `blocking_threads` places. It then runs
 * on the caller's own thread, if that is the pool's and is not shared, and otherwise on one of the
 * threads here, which come on demand and go when idle. */
#ifndef POOL_BLOCKING_H
#define POOL_BLOCKING_H

#include "platform/list.h"
#include "platform/lock.h"

struct blocking {
    struct lock lock;
    int running, most_running; /* calls that have a place */
    ATOMIC(int) waiting;       /* of those, the ones that are waiting through weir */
    weir_time last_start;
    struct list callers;        /* the waiters for a place */
    struct list nested_callers; /* the same, which other calls may be waiting for */

    int threads;
    bool is_closing;
    struct list calls;               /* that have a place, and for which no thread could start */
    struct list idle;                /* of threads */
    struct blocking_thread *retired; /* the last to leave, which joined the one before */
    ATOMIC(bool) has_retired, wants_threads;
    struct waiter *closer;
};

/* The caller must be inside the pool, and have an activity. */
int blocking_call(weir_pool *pool, weir_fn *fn, void *arg);
/* For the monitor: starts and joins threads. Returns whether to call it again soon. */
bool blocking_review(weir_pool *pool);
/* Joins every thread. No call may be in progress, and the monitor must have stopped. */
void blocking_close(struct blocking *blocking);

#endif
