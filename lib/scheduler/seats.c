/* seats.c: the count of free seats, and the flag that keeps a fork from missing one. */
#include "scheduler/seats.h"

bool seat_is_free(weir_pool *pool)
{
    struct seats *seats = &pool->seats;
    if (atomic_get(&seats->free, SEQ_CST) > 0)
        return true;
    /* The flag, then the count: pairs with seat_give_up(), which does the reverse. */
    if (!atomic_get(&seats->are_wanted, SEQ_CST))
        atomic_set(&seats->are_wanted, true, SEQ_CST);
    return atomic_get(&seats->free, SEQ_CST) > 0;
}

void seat_give_up(weir_pool *pool)
{
    struct seats *seats = &pool->seats;
    if (atomic_add(&seats->free, 1, SEQ_CST) < 0 || !atomic_get(&seats->are_wanted, SEQ_CST))
        return;
    atomic_set(&seats->are_wanted, false, SEQ_CST);
    if (idle_needs_waking(idle_observe(&pool->idle)) && forks_are_visible(pool))
        pool_wake_one(pool);
}

bool worker_take_seat(struct worker *worker)
{
    ATOMIC(int) *count = &worker->pool->seats.free;
    int free_seats = atomic_get(count, RELAXED);
    if (worker->has_seat) {
        if (free_seats < 0)
            worker_leave_seat(worker);
        return worker->has_seat;
    }
    while (free_seats > 0 && !worker->has_seat)
        worker->has_seat = atomic_cas(count, &free_seats, free_seats - 1, RELAXED);
    return worker->has_seat;
}
