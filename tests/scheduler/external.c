/* external.c: outside threads, and tasks of other pools, that fork and loop in a pool. */
#include "fixtures.h"

static int fork_and_loop(void *pool)
{
    counter bodies = 0;
    CHECK_EQ(weir_for(0, 1000, count_index, &bodies, &(weir_for_options){.pool = pool}), 0);
    CHECK_EQ(count_of(&bodies), 1000);
    return weir_run(pool, fork_a_tree, NULL);
}

POOL_TEST(external, does_its_own_work_while_every_worker_is_busy)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    CHECK_EQ(fork_and_loop(pool), 0);
    release_workers(&busy);
    destroy_pool(pool);
}

enum { EXTERNALS = TEST_SCALE(80, 20) };

typedef struct {
    weir_pool *pool;
    counter inside;
} party;

static int meet_the_other_externals(void *arg)
{
    party *all = arg;
    count_up(&all->inside);
    while (count_of(&all->inside) < EXTERNALS)
        CHECK_EQ(weir_sleep(WEIR_MS(2)), 0);
    return 0;
}

static int meet_inside_a_fork(void *all)
{
    return weir_both(meet_the_other_externals, all, fork_a_tree, NULL);
}

static int attend(void *arg)
{
    party *all = arg;
    return weir_run(all->pool, meet_inside_a_fork, all);
}

POOL_TEST(external, threads_may_far_outnumber_the_workers)
{
    party all = {.pool = make_pool(workers)};
    outside_thread threads[EXTERNALS];
    for (int i = 0; i < EXTERNALS; i++)
        start_thread(&threads[i], attend, &all);
    for (int i = 0; i < EXTERNALS; i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    destroy_pool(all.pool);
}

POOL_TEST(external, threads_may_come_and_go)
{
    weir_pool *pool = make_pool(workers);
    for (int i = 0; i < 50; i++) {
        outside_thread on_this_pool;
        outside_thread on_the_default;
        start_thread(&on_this_pool, fork_and_loop, pool);
        start_thread(&on_the_default, fork_a_tree, NULL);
        CHECK_EQ(join_thread(&on_this_pool), 0);
        CHECK_EQ(join_thread(&on_the_default), 0);
    }
    destroy_pool(pool);
}

POOL_TEST(external, a_thread_may_outlive_the_pools_that_it_visited)
{
    for (int i = 0; i < 10; i++) {
        weir_pool *pool = make_pool(workers);
        CHECK_EQ(fork_and_loop(pool), 0);
        destroy_pool(pool);
        CHECK_EQ(fork_a_tree(NULL), 0);
    }
}

static int sleep_then_open(void *gate)
{
    CHECK_EQ(sleep_briefly(NULL), 0);
    return count_call(gate);
}

static int compute_until_a_task_has_slept(void *unused)
{
    latch gate = 0;
    weir_task *task = spawn(NULL, sleep_then_open, &gate);
    hold_until_open(&gate);
    return weir_join(task) | succeed(unused);
}

static int do_so_inside_a_fork(void *unused)
{
    return weir_both(compute_until_a_task_has_slept, unused, succeed, NULL);
}

POOL_TEST(external, workers_serve_tasks_and_timers_while_it_computes)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_run(pool, do_so_inside_a_fork, NULL), 0);
    destroy_pool(pool);
}

enum { VISITORS = 20 };

typedef struct {
    weir_pool *host;
    counter inside;
} tour;

static int wait_for_the_other_visitors(void *arg)
{
    tour *all = arg;
    pid_t thread = gettid();
    count_up(&all->inside);
    await_count(&all->inside, VISITORS);
    CHECK_EQ(gettid(), thread);
    CHECK_EQ(weir_pool_workers(NULL), 3);
    return fork_and_loop(NULL);
}

static int wait_inside_a_fork(void *all)
{
    return weir_both(wait_for_the_other_visitors, all, sleep_briefly, NULL);
}

static int visit_the_host(void *arg)
{
    tour *all = arg;
    int at_home = weir_pool_workers(NULL);
    CHECK_EQ(weir_run(all->host, wait_inside_a_fork, all), 0);
    CHECK_EQ(weir_pool_workers(NULL), at_home);
    return 0;
}

static int visit_with_a_fork_outstanding(void *all)
{
    return weir_both(visit_the_host, all, fork_a_tree, NULL);
}

POOL_TEST(external, a_task_in_another_pool_suspends_when_it_waits)
{
    weir_pool *home = make_pool(workers);
    tour all = {.host = make_pool(3)};
    run_members(home, VISITORS, visit_with_a_fork_outstanding, &all);
    CHECK_EQ(count_of(&all.inside), VISITORS);
    destroy_pool(all.host);
    destroy_pool(home);
}

typedef struct {
    weir_pool *here, *there;
    int hops;
    counter *leaves;
} round_trip;

static int hop(int64_t index, void *arg)
{
    const round_trip *trip = arg;
    if (trip->hops == 0)
        return (index == 0 ? weir_yield() : 0) | count_call(trip->leaves);
    round_trip back = {trip->there, trip->here, trip->hops - 1, trip->leaves};
    return weir_for(0, 3, hop, &back, &(weir_for_options){.pool = trip->there});
}

static int start_hopping(void *trip)
{
    return hop(0, trip);
}

POOL_TEST(external, two_pools_may_loop_inside_each_other)
{
    counter leaves = 0;
    round_trip trip = {make_pool(workers), make_pool(2), 5, &leaves};
    run_members(trip.here, 4, start_hopping, &trip);
    CHECK_EQ(start_hopping(&trip), 0);
    CHECK_EQ(count_of(&leaves), 5 * 243);
    destroy_pool(trip.here);
    destroy_pool(trip.there);
}
