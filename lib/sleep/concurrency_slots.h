/* concurrency_slots.h: keeps the threads that run forks to the worker count, external threads
 * included. */
#ifndef SLEEP_CONCURRENCY_SLOTS_H
#define SLEEP_CONCURRENCY_SLOTS_H

#include "pool/pool.h"

/* If none is free, the next to be given up will wake a worker. */
bool concurrency_slot_is_free(weir_pool *pool);
void concurrency_slot_release(weir_pool *pool);
/* Whether the worker now has one. It keeps it until it sleeps, or turns to a task or fiber. */
bool worker_take_slot(struct worker *worker);

/* An external thread takes one even if none is free; a worker then gives its own up. */
static inline void concurrency_slot_seize(weir_pool *pool)
{
    (void)atomic_sub(&pool->concurrency_slots.free, 1, RELAXED);
}

static inline void worker_release_slot(struct worker *worker)
{
    if (UNLIKELY(worker->has_slot)) {
        worker->has_slot = false;
        concurrency_slot_release(worker->pool);
    }
}

#endif
