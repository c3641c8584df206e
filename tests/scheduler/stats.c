/* stats.c: weir_pool_stats counts what happened. */
#include "fixtures.h"

POOL_TEST(stats, start_at_zero)
{
    weir_pool *pool = make_pool(workers);
    weir_stats stats = stats_of(pool);
    CHECK_EQ(stats.outstanding, 0);
    CHECK_EQ(stats.peak_outstanding, 0);
    CHECK_EQ(stats.suspended, 0);
    CHECK_EQ(stats.over_capacity, 0);
    CHECK_EQ(stats.completed, 0);
    CHECK_EQ(stats.steals, 0);
    destroy_pool(pool);
}

POOL_TEST(stats, follow_tasks_that_are_suspended_running_queued_and_ended)
{
    weir_pool *pool = make_pool(workers);
    weir_group *sleepers = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(sleepers, 5, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 5);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    spawn_members(busy.group, 3, succeed, NULL);

    weir_stats stats = stats_of(pool);
    CHECK_EQ(stats.outstanding, 5 + workers + 3);
    CHECK_EQ(stats.suspended, 5);
    CHECK_EQ(stats.completed, 0);

    release_workers(&busy);
    weir_group_cancel(sleepers);
    CHECK_EQ(weir_group_destroy(sleepers), -ECANCELED);
    stats = settled_stats(pool);
    CHECK_EQ(stats.suspended, 0);
    CHECK_EQ(stats.completed, 5 + workers + 3);
    CHECK_EQ(stats.peak_outstanding, 5 + workers + 3);
    CHECK_EQ(stats.over_capacity, 0);
    destroy_pool(pool);
}

POOL_TEST(stats, idle_workers_park)
{
    weir_pool *pool = make_pool(workers);
    while (stats_of(pool).parks < (uint64_t)workers)
        hold_briefly();
    uint64_t before = stats_of(pool).parks;
    while (stats_of(pool).parks == before) {
        CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
        hold_briefly();
    }
    destroy_pool(pool);
}

static int watch_the_counts(void *unused)
{
    weir_stats before = stats_of(NULL);
    CHECK_EQ(weir_yield(), 0);
    weir_stats after = stats_of(NULL);
    CHECK_LE(before.completed, after.completed);
    CHECK(after.outstanding >= 1 && after.outstanding <= 32);
    CHECK(after.suspended <= 32);
    return succeed(unused);
}

POOL_TEST(stats, stay_in_range_while_the_pool_is_busy)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 32});
    run_members(pool, 2000, watch_the_counts, NULL);
    destroy_pool(pool);
}

static int spawn_three_children(void *unused)
{
    run_members(NULL, 3, sleep_briefly, unused);
    return 0;
}

/* Each thread that spawns takes permits by the batch, and those are not tasks. */
POOL_TEST(stats, the_peak_is_never_more_than_many_threads_have_spawned)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, 8, spawn_three_children, NULL);
    uint64_t peak = settled_stats(pool).peak_outstanding;
    CHECK(1 <= peak && peak <= 8 * (1 + 3));
    destroy_pool(pool);
}
