/* stats.c: adds up a pool's counters. */
#include "scheduler/pool.h"

void weir_pool_stats(weir_pool *pool, weir_stats *stats)
{
    if (!stats)
        return;
    *stats = (weir_stats){0};
    if (pool_resolve(&pool))
        return;
    lock_acquire(&pool->permits.lock);
    stats->outstanding = permits_held(&pool->permits);
    stats->peak_outstanding = pool->permits.peak;
    stats->over_capacity = pool->permits.overdrafts;
    lock_release(&pool->permits.lock);
    stats->suspended = atomic_get(&pool->blocked_callers, RELAXED);
    for (int index = 0; index < pool->worker_count; index++) {
        struct counters *counters = &pool->workers[index].counters;
        stats->suspended += atomic_get(&counters->suspended, RELAXED);
        stats->completed += atomic_get(&counters->completed, RELAXED);
        stats->steals += atomic_get(&counters->steals, RELAXED);
        stats->parks += atomic_get(&counters->parks, RELAXED);
    }
}
