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

/* The least time between opening two branches, or 0 if the pool is not crowded. */
static inline weir_time crowding_period(struct scheduler *scheduler)
{
    int parked = atomic_get(&scheduler->parked_parents, RELAXED);
    int step = PARENTS_IN_CROWD * scheduler->worker_count;
    if (crowding_is_dire(scheduler))
        return BURST_TIME;
    return LIKELY(parked < step) ? 0
                                 : MINIMUM(TIME_SLICE << MINIMUM(parked / step, 31), BURST_TIME);
}

static inline bool scheduler_is_crowded(struct scheduler *scheduler)
{
    return UNLIKELY(crowding_period(scheduler) > 0);
}

/* The least time between taking two tasks early. */
static inline weir_time crowding_early_period(struct scheduler *scheduler)
{
    weir_time period = crowding_period(scheduler);
    bool has_cost = atomic_get(&scheduler->early_parents, RELAXED) >
                    atomic_get(&scheduler->earlier_parents, RELAXED);
    return has_cost || crowding_is_dire(scheduler) ? period : MINIMUM(period, TIME_SLICE);
}

/* For work that the caller has just taken, and will start. */
static inline void crowding_mark_early(struct scheduler *scheduler, struct work *work)
{
    if (!scheduler_is_crowded(scheduler))
        return;
    atomic_set(&work->position, POSITION_EARLY, RELAXED);
    atomic_set(&scheduler->earlier_parents, atomic_get(&scheduler->early_parents, RELAXED),
               RELAXED);
}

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
