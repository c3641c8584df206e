/* concurrency_slots.c: the count of free concurrency slots, and the flag that keeps a fork from
 * missing one. */
#include "sleep/concurrency_slots.h"

bool concurrency_slot_is_free(weir_pool *pool)
{
    struct concurrency_slots *concurrency_slots = &pool->concurrency_slots;
    if (atomic_get(&concurrency_slots->free, SEQ_CST) > 0)
        return true;
    /* The flag, then the count: pairs with concurrency_slot_release(), which does the reverse. */
    if (!atomic_get(&concurrency_slots->are_wanted, SEQ_CST))
        atomic_set(&concurrency_slots->are_wanted, true, SEQ_CST);
    return atomic_get(&concurrency_slots->free, SEQ_CST) > 0;
}

void concurrency_slot_release(weir_pool *pool)
{
    struct concurrency_slots *concurrency_slots = &pool->concurrency_slots;
    if (atomic_add(&concurrency_slots->free, 1, SEQ_CST) < 0 ||
        !atomic_get(&concurrency_slots->are_wanted, SEQ_CST))
        return;
    atomic_set(&concurrency_slots->are_wanted, false, SEQ_CST);
    if (idle_needs_waking(idle_observe(&pool->idle)) && forks_are_visible(pool))
        pool_wake_one(pool);
}

bool worker_take_slot(struct worker *worker)
{
    ATOMIC(int) *count = &worker->pool->concurrency_slots.free;
    int free_slots = atomic_get(count, RELAXED);
    if (worker->has_slot) {
        if (free_slots < 0)
            worker_release_slot(worker);
        return worker->has_slot;
    }
    while (free_slots > 0 && !worker->has_slot)
        worker->has_slot = atomic_cas(count, &free_slots, free_slots - 1, RELAXED);
    return worker->has_slot;
}
