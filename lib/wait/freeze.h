/* freeze.h: lets another thread read a worker's fibers, and the pool's queues, whatever the worker
 * is doing.
 *
 * A worker is open while it runs the program's code or sleeps. It closes before it takes work from
 * a queue, switches fibers or ends a task, and does none of those while open. A freeze stops each
 * worker from closing, and waits only for those that already have.
 *
 * The worker stores `is_open` and then loads `attention`. The reader stores `attention`, and loads
 * `is_open` after a heavy barrier. So at least one sees the other. */
#ifndef WAIT_FREEZE_H
#define WAIT_FREEZE_H

#include "platform/atomic.h"

#include <weir.h>

enum {
    ATTENTION_FROZEN = 1,
    ATTENTION_ALWAYS =
        2 /* there is a trace to record, or no heavy barrier to stand in for a fence */
};

struct safepoint {
    ATOMIC(bool) is_entered;
    ATOMIC(unsigned) attention; /* any bit: closing must call safepoint_leave_slowly */
};

/* The worker's first call, which leaves it closed. Until then `is_open` must be true. */
void safepoint_start(struct safepoint *safepoint);
/* Finishes closing: waits out any freeze. */
COLD void safepoint_leave_slowly(struct safepoint *safepoint);

static inline void safepoint_enter(struct safepoint *safepoint)
{
    /* Release: pairs with pool_freeze(). */
    atomic_set_unannounced(&safepoint->is_entered, true, RELEASE);
}

/* False if the caller must call safepoint_leave_slowly. */
static inline bool safepoint_try_leave(struct safepoint *safepoint)
{
    atomic_set(&safepoint->is_entered, false, RELAXED);
    compiler_fence();
    unsigned attention = atomic_get(&safepoint->attention, RELAXED);
    compiler_fence();
    return LIKELY(!attention);
}

static inline void safepoint_leave(struct safepoint *safepoint)
{
    if (!safepoint_try_leave(safepoint))
        safepoint_leave_slowly(safepoint);
}

/* False if some worker stayed closed, as under a debugger. pool_thaw is due either way. */
bool pool_freeze(weir_pool *pool);
void pool_thaw(weir_pool *pool);

#endif
