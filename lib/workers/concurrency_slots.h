/* concurrency_slots.h: keeps the threads that run forks, external ones included, to the worker
 * count. A worker needs a slot to steal a fork, and an external thread holds one while it computes.
 */
#ifndef WORKERS_CONCURRENCY_SLOTS_H
#define WORKERS_CONCURRENCY_SLOTS_H

#include "platform/atomic.h"

struct concurrency_slots {
    OWN_CACHE_LINE ATOMIC(int) free; /* below 0 while external threads outnumber the workers */
    ATOMIC(bool) are_wanted;         /* a fork is waiting for one */
};

/* If none is free, the next release will return true. */
bool concurrency_slot_is_free(struct concurrency_slots *slots);
/* True if a fork was waiting for this slot, so that the caller must wake a worker for it. */
bool concurrency_slot_release(struct concurrency_slots *slots);

/* Takes one even if none is free, and returns whether one was. An external thread keeps it either
 * way, and a worker then gives up its own. */
static inline bool concurrency_slot_seize(struct concurrency_slots *slots)
{
    return atomic_sub(&slots->free, 1, RELAXED) > 0;
}

static inline bool concurrency_slots_are_overdrawn(struct concurrency_slots *slots)
{
    return atomic_get(&slots->free, RELAXED) < 0;
}

#endif
