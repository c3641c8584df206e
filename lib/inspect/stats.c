/* stats.c: a pool's counters, in all and for each worker. */
#include "pool/pool.h"

/* Threads are read one after another, so a plain sum could count waits that never overlapped. This
 * counts those that had begun by the first pass, less all that have ended by the second. */
static uint64_t count_suspended(struct scheduler *scheduler)
{
    struct pool_thread *newest = scheduler_newest_thread(scheduler);
    int64_t count = 0;
    for (struct pool_thread *thread = newest; thread; thread = thread->older)
        count += (int64_t)atomic_get(&thread->executor.waits_begun, SEQ_CST);
    for (struct pool_thread *thread = newest; thread; thread = thread->older) {
        struct executor *executor = &thread->executor;
        count += (int64_t)(atomic_get(&executor->suspended, SEQ_CST) +
                           atomic_get(&executor->joiners, SEQ_CST));
        count -= (int64_t)atomic_get(&executor->waits_begun, SEQ_CST);
    }
    return (uint64_t)MAXIMUM(count, 0);
}

void weir_pool_stats(weir_pool *pool, weir_stats *stats)
{
    if (!stats)
        return;
    *stats = (weir_stats){0};
    if (pool_resolve(&pool))
        return;
    lock_acquire(&pool->permits.lock);
    stats->outstanding = permits_held(&pool->permits);
    stats->peak_outstanding = permits_peak(&pool->permits);
    stats->over_capacity = atomic_get(&pool->permits.borrowings, RELAXED);
    lock_release(&pool->permits.lock);
    stats->suspended =
        atomic_get(&pool->blocked_callers, RELAXED) + count_suspended(&pool->scheduler);
    stats->threads = (uint64_t)atomic_get(&pool->scheduler.threads.alive, RELAXED);
    stats->peak_threads = (uint64_t)atomic_get(&pool->scheduler.threads.peak, RELAXED);
    for (int index = 0; index < pool->scheduler.worker_count; index++) {
        struct counters *counters = &pool->scheduler.workers[index].counters;

        stats->completed += counters_completed(counters);
        stats->steals += atomic_get(&counters->steals, RELAXED);
        stats->parks += atomic_get(&counters->parks, RELAXED);
    }
}

int weir_pool_worker_stats(weir_pool *pool, int worker, weir_worker_stats *stats)
{
    if (!stats)
        return -EINVAL;
    *stats = (weir_worker_stats){0};
    int status = pool_resolve(&pool);
    if (status || worker < 0 || worker >= pool->scheduler.worker_count)
        return status ? status : -EINVAL;
    struct reading reading;
    counters_read(&pool->scheduler.workers[worker].counters, &reading);
    *stats = reading.stats;
    return 0;
}
