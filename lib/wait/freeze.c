/* freeze.c: both sides of a freeze. See freeze.h. */
#include "wait/freeze.h"

#include "base/trace.h"
#include "platform/barrier.h"
#include "pool/pool.h"

/* A worker is closed for microseconds, unless it has lost its CPU. */
#define FREEZE_PATIENCE WEIR_SECONDS(10)
#define FREEZE_NAP WEIR_US(50)
/* Far longer than a processor keeps a store to itself. */
#define FREEZE_STORE_DELAY WEIR_MS(1)

void safepoint_start(struct safepoint *safepoint)
{
    if (trace_is_on() || !barrier_is_asymmetric())
        (void)atomic_or(&safepoint->attention, ATTENTION_ALWAYS, RELAXED);
    safepoint_leave(safepoint);
}

void safepoint_leave_slowly(struct safepoint *safepoint)
{
    const weir_pool *pool = CONTAINER_OF(safepoint, struct worker, safepoint)->pool;
    for (;;) {
        atomic_fence(); /* pairs with the barrier in pool_freeze() */
        /* Acquire: pairs with pool_thaw(). */
        unsigned attention = atomic_get(&safepoint->attention, ACQUIRE);
        /* A fork's child has nobody to thaw it. */
        if (!(attention & ATTENTION_FROZEN) || pool->generation != process_generation)
            return;
        safepoint_enter(safepoint);
        futex_wait(&safepoint->attention, attention, WEIR_FOREVER);
        atomic_set(&safepoint->is_entered, false, RELAXED);
    }
}

bool pool_freeze(weir_pool *pool)
{
    lock_acquire(&pool->freeze_lock);
    for (int index = 0; index < pool->worker_count; index++)
        (void)atomic_or(&pool->workers[index].safepoint.attention, ATTENTION_FROZEN, RELAXED);
    /* The kernel has withdrawn the barrier since the workers started, and they do not fence. */
    if (!barrier_heavy())
        os_thread_sleep(FREEZE_STORE_DELAY);

    weir_time deadline = deadline_after(FREEZE_PATIENCE);
    for (int index = 0; index < pool->worker_count; index++) {
        /* Acquire: pairs with safepoint_enter(). */
        while (!atomic_get(&pool->workers[index].safepoint.is_entered, ACQUIRE)) {
            if (deadline_has_passed(deadline))
                return false;
            os_thread_sleep(FREEZE_NAP);
        }
    }
    return true;
}

void pool_thaw(weir_pool *pool)
{
    /* Stands in for an acquire in safepoint_try_leave(). */
    (void)barrier_heavy();
    for (int index = 0; index < pool->worker_count; index++) {
        struct safepoint *safepoint = &pool->workers[index].safepoint;
        /* Release: pairs with safepoint_leave_slowly(). */
        (void)atomic_and(&safepoint->attention, ~(unsigned)ATTENTION_FROZEN, RELEASE);
        futex_wake(&safepoint->attention);
    }
    lock_release(&pool->freeze_lock);
}
