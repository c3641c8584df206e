/* seats.h: keeps the threads that run forks to the worker count, guests included. */
#ifndef SCHEDULER_SEATS_H
#define SCHEDULER_SEATS_H

#include "scheduler/pool.h"

/* If none is free, the next to be given up will wake a worker. */
bool seat_is_free(weir_pool *pool);
void seat_give_up(weir_pool *pool);
/* Whether the worker now has one. It keeps it until it sleeps, or turns to a task or fiber. */
bool worker_take_seat(struct worker *worker);

/* A guest takes one even if none is free; a worker then gives its own up. */
static inline void seat_seize(weir_pool *pool)
{
    (void)atomic_sub(&pool->seats.free, 1, RELAXED);
}

static inline void worker_leave_seat(struct worker *worker)
{
    if (UNLIKELY(worker->has_seat)) {
        worker->has_seat = false;
        seat_give_up(worker->pool);
    }
}

#endif
