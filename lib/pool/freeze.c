/* freeze.c: freezes every thread of a pool. See wait/safepoint.h. */
#include "pool/freeze.h"

#include "platform/barrier.h"
#include "pool/pool.h"

/* A worker is closed for microseconds, unless it has lost its CPU. */
#define FREEZE_PATIENCE WEIR_SECONDS(10)
#define FREEZE_NAP WEIR_US(50)
/* Far longer than a processor keeps a store to itself. */
#define FREEZE_STORE_DELAY WEIR_MS(1)

bool pool_freeze(weir_pool *pool)
{
    lock_acquire(&pool->freeze_lock);
    for (int index = 0; index < pool->worker_count; index++)
        safepoint_freeze(&pool->workers[index].executor.safepoint);
    /* The kernel has withdrawn the barrier since the workers started, and they do not fence. */
    if (!barrier_heavy())
        os_thread_sleep(FREEZE_STORE_DELAY);

    weir_time deadline = deadline_after(FREEZE_PATIENCE);
    for (int index = 0; index < pool->worker_count; index++) {
        while (!safepoint_is_entered(&pool->workers[index].executor.safepoint)) {
            if (deadline_has_passed(deadline))
                return false;
            os_thread_sleep(FREEZE_NAP);
        }
    }
    return true;
}

void pool_thaw(weir_pool *pool)
{
    (void)barrier_heavy();
    for (int index = 0; index < pool->worker_count; index++)
        safepoint_thaw(&pool->workers[index].executor.safepoint);
    lock_release(&pool->freeze_lock);
}
