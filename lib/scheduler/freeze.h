/* freeze.h: lets another thread read a worker's fibers, and the pool's queues, whatever the worker
 * is doing.
 *
 * A worker is open while it runs the program's code or sleeps. It closes before it takes work from
 * a queue, switches fibers or ends a task, and does none of those while open. A freeze stops each
 * worker from closing, and waits only for those that already have.
 *
 * The worker stores `is_open` and then loads `attention`. The reader stores `attention`, and loads
 * `is_open` after a heavy barrier. So at least one sees the other. */
#ifndef SCHEDULER_FREEZE_H
#define SCHEDULER_FREEZE_H

#include "platform/atomic.h"

#include <weir.h>

enum {
    ATTENTION_FROZEN = 1,
    ATTENTION_ALWAYS =
        2 /* there is a trace to record, or no heavy barrier to stand in for a fence */
};

struct door {
    ATOMIC(bool) is_open;
    ATOMIC(unsigned) attention; /* any bit: closing must call door_heed */
};

/* The worker's first call, which leaves it closed. Until then `is_open` must be true. */
void door_start(struct door *door);
/* Finishes closing: waits out any freeze. */
COLD void door_heed(struct door *door);

static inline void door_open(struct door *door)
{
    /* Release: pairs with pool_freeze(). */
    atomic_set_unannounced(&door->is_open, true, RELEASE);
}

/* False if the caller must call door_heed. */
static inline bool door_try_close(struct door *door)
{
    atomic_set(&door->is_open, false, RELAXED);
    compiler_fence();
    unsigned attention = atomic_get(&door->attention, RELAXED);
    compiler_fence();
    return LIKELY(!attention);
}

static inline void door_close(struct door *door)
{
    if (!door_try_close(door))
        door_heed(door);
}

/* False if some worker stayed closed, as under a debugger. pool_thaw is due either way. */
bool pool_freeze(weir_pool *pool);
void pool_thaw(weir_pool *pool);

#endif
