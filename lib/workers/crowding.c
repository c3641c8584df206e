/* crowding.c: see crowding.h. */
#include "workers/crowding.h"

#include "workers/queues.h"

weir_time crowding_period(struct scheduler *scheduler)
{
    int crowds = atomic_get(&scheduler->parked_parents, RELAXED) /
                 (PARENTS_IN_CROWD * scheduler->worker_count);
    if (crowding_is_dire(scheduler))
        return BURST_TIME;
    return crowds > 0 ? MINIMUM(TIME_SLICE << MINIMUM(crowds, 31), BURST_TIME) : 0;
}

weir_time crowding_early_period(struct scheduler *scheduler)
{
    weir_time period = crowding_period(scheduler);
    bool has_cost = atomic_get(&scheduler->early_parents, RELAXED) >
                    atomic_get(&scheduler->earlier_parents, RELAXED);
    return has_cost || crowding_is_dire(scheduler) ? period : MINIMUM(period, TIME_SLICE);
}

void crowding_mark_early(struct scheduler *scheduler, struct work *work)
{
    if (!scheduler_is_crowded(scheduler))
        return;
    atomic_set(&work->position, POSITION_EARLY, RELAXED);
    atomic_set(&scheduler->earlier_parents, atomic_get(&scheduler->early_parents, RELAXED),
               RELAXED);
}

static bool crowding_add(struct deque *injector, struct work *work)
{
    if (work) {
        work_note_injected(work);
        injector_add_ordered(injector, work);
    }
    return work != NULL;
}

/* These two need the lock of each deque, and return how many tasks they have moved. */
static size_t crowding_move_list(struct deque *from, struct deque *injector)
{
    size_t count = 0;
    for (struct work *work; (work = work_of_link(from->overflow.first)); count++) {
        overflow_remove(from, work);
        (void)crowding_add(injector, work);
    }
    return count;
}

static size_t crowding_move_ring(struct deque *from, struct deque *injector)
{
    size_t count = 0;
    for (int64_t left = deque_size(from); left > 0; left--)
        count += crowding_add(injector, deque_steal(from));
    return count;
}

/* Needs the injector's lock. */
static size_t crowding_move_from_workers(struct scheduler *scheduler, struct deque *injector)
{
    size_t count = 0;
    for (unsigned number = FIRST_DEQUE_NUMBER; number < queues_end(scheduler); number++) {
        struct deque *from = queues_at(scheduler, number);
        if (deque_is_empty(from))
            continue;
        lock_acquire(&from->lock);
        count += crowding_move_list(from, injector);
        count += crowding_move_ring(from, injector);
        lock_release(&from->lock);
    }
    return count;
}

/* It keeps the lock throughout. Were it preempted with the oldest task of a chain in its hand, the
 * later ones would otherwise take every thread. */
static void crowding_order(struct scheduler *scheduler, enum injector_kind kind)
{
    struct deque *injector = &scheduler->injectors[kind];
    if (kind != INJECTOR_NORMAL && deque_is_empty(injector))
        return;
    lock_acquire(&injector->lock);
    size_t count = kind == INJECTOR_NORMAL ? crowding_move_from_workers(scheduler, injector) : 0;
    count += crowding_move_ring(injector, injector);
    count += crowding_move_list(injector, injector);
    lock_release(&injector->lock);
    /* They were out of sight for a moment. */
    if (count > 0)
        scheduler_announce_injected(scheduler, kind);
}

void crowding_order_all(struct scheduler *scheduler)
{
    for (enum injector_kind kind = INJECTOR_LOW; kind <= INJECTOR_HIGH; kind++)
        crowding_order(scheduler, kind);
}

void crowding_push(struct deque *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    (void)crowding_add(injector, work);
    lock_release(&injector->lock);
}

struct work *crowding_take(struct scheduler *scheduler, enum injector_kind kind)
{
    ATOMIC(weir_time) *last = &scheduler->last_took_early[kind];
    weir_time now = clock_rough(), period = crowding_early_period(scheduler);
    bool is_due = period > 0 && rough_elapsed(atomic_get(last, RELAXED), now, period);
    if (is_due) {
        atomic_set(last, now, RELAXED);
        crowding_order(scheduler, kind);
    }
    struct work *work = injector_take_ordered(&scheduler->injectors[kind], is_due);
    if (work && is_due)
        crowding_mark_early(scheduler, work);
    return work;
}
