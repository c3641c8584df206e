/* pool.h: how the weir programs begin and end. */
#ifndef BENCH_POOL_H
#define BENCH_POOL_H

#include "harness.h"

#include <string.h>
#include <weir.h>

static inline bool variant_shares_threads(void)
{
    return harness_variant_is("shared") || harness_variant_is("shared-conditions");
}

/* Spawns a task, which has share_threads if the variant says so. */
static inline weir_task *spawn_as_variant(weir_fn *fn, void *arg)
{
    weir_task_spec spec;
    memset(&spec, 0, sizeof spec);
    spec.fn = fn;
    spec.arg = arg;
    spec.share_threads = variant_shares_threads();
    weir_task *task;
    VERIFY(weir_submit(&spec, &task) == 0);
    return task;
}

/* The same for the members of a new group. */
static inline weir_group *create_group_as_variant(weir_pool *pool)
{
    weir_group_options options;
    memset(&options, 0, sizeof options);
    options.pool = pool;
    options.share_threads = variant_shares_threads();
    weir_group *group;
    VERIFY(weir_group_create(&group, &options) == 0);
    return group;
}

/* Reports the pool's counters, destroys it, and returns the program's exit status. */
static inline int end_with_pool(weir_pool *pool)
{
    weir_stats stats;
    weir_pool_stats(pool, &stats);
    uint64_t attempts = 0;
    for (int worker = 0; worker < weir_pool_workers(pool); worker++) {
        weir_worker_stats own;
        VERIFY(weir_pool_worker_stats(pool, worker, &own) == 0);
        attempts += own.steals_won + own.steals_lost;
    }
    VERIFY(weir_pool_destroy(pool) == 0);
    report_events("steals", attempts);
    report_events("parks", stats.parks);
    return harness_end();
}

/* The whole life of a program whose workloads run inside weir_run. */
static inline int run_in_pool(int workers, weir_fn *offer_workloads)
{
    weir_pool *pool;
    weir_pool_options options;
    memset(&options, 0, sizeof options); /* in a way that C and C++ both take */
    options.workers = workers;
    VERIFY(weir_pool_create(&pool, &options) == 0);
    VERIFY(weir_run(pool, offer_workloads, NULL) == 0);
    return end_with_pool(pool);
}

#endif
