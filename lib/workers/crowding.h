/* crowding.h: keeps tasks that wait for each other from taking a thread each.
 *
 * A parent that is parked keeps a thread. The usual order of the queues can park thousands: each
 * old task of a tree opens another branch, and the newest task of a chain needs all the others. So
 * once many parents are parked, the pool is crowded, and each one that parks for a task or for room
 * moves all queued tasks into their injector's depth order (queue/depth_order.h). Workers take
 * those first.
 *
 * So that none starves, workers now and then take a task early: the next of a round that goes
 * through the order from its end, or one that was submitted. That costs nothing unless the task
 * parks as a parent. If one does, the next must wait, and the longer the larger the crowd is.
 *
 * Whatever lets a task go before deeper ones opens more branches. So in a crowded pool a parent no
 * longer has its child start next, and once the system's threads run low, nested tasks all share
 * one order, whatever their priority. */
#ifndef WORKERS_CROWDING_H
#define WORKERS_CROWDING_H

#include "base/ration.h"
#include "workers/scheduler.h"

/* Whether threads run low, and parents hold a good part of this pool's. */
static inline bool crowding_is_dire(struct scheduler *scheduler)
{
    return UNLIKELY(atomic_get(&ration_half_is_spent, RELAXED)) &&
           4 * atomic_get(&scheduler->parked_parents, RELAXED) >
               atomic_get(&scheduler->threads.alive, RELAXED);
}

static inline bool scheduler_is_crowded(struct scheduler *scheduler)
{
    return UNLIKELY(atomic_get(&scheduler->parked_parents, RELAXED) >=
                    PARENTS_IN_CROWD * scheduler->worker_count) ||
           crowding_is_dire(scheduler);
}

/* The least time between opening two branches, and between taking two tasks early. Both are 0
 * unless the pool is crowded. */
NOINLINE weir_time crowding_period(struct scheduler *scheduler);
NOINLINE weir_time crowding_early_period(struct scheduler *scheduler);
/* For work that the caller has just taken, and will start. */
NOINLINE void crowding_mark_early(struct scheduler *scheduler, struct work *work);

static inline bool work_is_early(const struct work *work)
{
    return atomic_get(&work->position, RELAXED) == POSITION_EARLY;
}

/* Call as a parent parks, and with -1 as it goes on. */
static inline void crowding_count_parent(struct scheduler *scheduler, bool is_early, int change)
{
    (void)atomic_add(&scheduler->parked_parents, change, RELAXED);
    if (UNLIKELY(is_early))
        (void)atomic_add(&scheduler->early_parents, change, RELAXED);
}

/* For one of the pool's threads, outside its safepoint, so that a triage misses no task. */
COLD void crowding_order_all(struct scheduler *scheduler);

/* Adds a task to the injector's depth order. The caller must announce it, or take one at once. */
COLD void crowding_push(struct deque *injector, struct work *work);
/* Takes a task from that injector's depth order, or returns NULL. */
COLD struct work *crowding_take(struct scheduler *scheduler, enum injector_kind kind);

#endif
