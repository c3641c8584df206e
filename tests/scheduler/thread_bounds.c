/* thread_bounds.c: a pool's threads grow by steps, and stop well short of the system's limits. */
#include "../inspect/dumps.h"
#include "child.h"
#include "pool/pool.h"
#include "process.h"

enum { CROWD = TEST_SCALE(1500, 150) };

/* Returns the bound on spare threads, at a moment when the whole crowd waits. */
static int bound_when_crowd_meets(int limit)
{
    weir_pool *pool = make_pool(2);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
    spawn_members(group, CROWD, acquire_permit, semaphore);
    hold_until_suspended(pool, CROWD);
    while (stats_of(pool).threads < CROWD)
        hold_briefly();
    int bound = atomic_get(&pool->scheduler.threads.bound, RELAXED);
    release_permits(semaphore, CROWD);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
    return bound;
}

TEST(thread_bounds, the_bound_doubles_for_tasks_that_must_all_meet)
{
    CHECK_EQ(bound_when_crowd_meets(0), TEST_SCALE(2048, 1024));
}

TEST(thread_bounds, a_finite_limit_raises_it_with_no_doubling)
{
    int bound = bound_when_crowd_meets(CROWD);
    CHECK(CROWD <= bound && bound < 2048);
}

static int pass_barrier(int rank, int size, void *unused)
{
    (void)rank, (void)size, (void)unused;
    return weir_team_barrier();
}

/* If each team raised it, tasks that run teams would take threads until the system had none. */
TEST(thread_bounds, an_exact_team_passes_it_and_leaves_it_as_it_was)
{
    weir_pool *pool = make_pool(2);
    CHECK_EQ(weir_team_exactly(pool, CROWD, pass_barrier, NULL), 0);
    CHECK_EQ(atomic_get(&pool->scheduler.threads.bound, RELAXED), FIRST_SPARE_BOUND);
    destroy_pool(pool);
}

/* Sanitizers, Valgrind and qemu need the same resources. */
#if !TEST_IS_INSTRUMENTED

enum { TASKS = 100, THREADS_LEFT = 40 };

typedef struct {
    int workers, resource;
    const char *reason; /* a pattern for the dump */
    weir_semaphore *semaphore;
    counter started;
} shortage;

static void hold_until_dump_says(weir_pool *pool, const char *pattern)
{
    for (bool is_said = false; !is_said; hold_for(WEIR_MS(1))) {
        char *dump = dump_of(pool);
        is_said = count_matches(dump, pattern) > 0;
        free(dump);
    }
}

static int count_and_wait(void *arg)
{
    shortage *plan = arg;
    count_up(&plan->started);
    return acquire_permit(plan->semaphore);
}

static int outgrow_the_limit(void *arg)
{
    shortage *plan = arg;
    weir_pool *pool = make_pool(plan->workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    plan->semaphore = make_semaphore(0);
    leave_room_for_threads(plan->resource, THREADS_LEFT);
    spawn_members(group, TASKS, count_and_wait, plan);
    hold_until_dump_says(pool, plan->reason);
    CHECK_EQ(stats_of(pool).outstanding, TASKS);
    release_permits(plan->semaphore, TASKS);
    hold_until_count(&plan->started, TASKS);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_LE(stats_of(pool).peak_threads, plan->workers + THREADS_LEFT / 2 + 1);
    destroy_pool(pool);
    return 0;
}

POOL_TEST(thread_bounds, tasks_stay_queued_at_half_of_the_address_space_and_none_is_lost)
{
    shortage plan = {workers, RLIMIT_AS, .reason = "lacks a thread: .* limit on address space"};
    CHECK_EQ(run_in_child(outgrow_the_limit, &plan), 0);
}

static weir_pool *pools[2];

static int grow_across_pools(void *depth)
{
    int below = *(const int *)depth - 1;
    if (below >= 0)
        run_members(pools[below % 2], 2, grow_across_pools, &below);
    return 0;
}

static int grow_past_the_limit(void *workers)
{
    enum { DEPTH = 12 };
    for (int i = 0; i < 2; i++)
        pools[i] = make_pool(*(const int *)workers);
    leave_room_for_threads(RLIMIT_AS, THREADS_LEFT);
    CHECK_EQ(join_without_helping(spawn(pools[0], grow_across_pools, &(int){DEPTH})), 0);
    CHECK_EQ(settled_stats(pools[0]).completed + settled_stats(pools[1]).completed,
             (2 << DEPTH) - 1);
    for (int i = 0; i < 2; i++)
        destroy_pool(pools[i]);
    return 0;
}

POOL_TEST(thread_bounds, a_tree_that_alternates_between_pools_ends_within_the_limit)
{
    CHECK_EQ(run_in_child(grow_past_the_limit, &workers), 0);
}

/* Every other level is urgent, and the rest go to the other pool. */
static int grow_with_urgency(void *depth)
{
    int below = *(const int *)depth - 1;
    if (below < 0)
        return 0;
    weir_group *group = make_group((weir_group_options){.pool = pools[below / 2 % 2]});
    for (int child = 0; child < 2; child++)
        submit_member((weir_task_spec){.fn = grow_with_urgency,
                                       .arg = &below,
                                       .group = group,
                                       .priority = below % 2 ? WEIR_NORMAL : WEIR_HIGH});
    return weir_group_destroy(group);
}

static int grow_urgently_past_the_limit(void *workers)
{
    for (int i = 0; i < 2; i++)
        pools[i] = make_pool(*(const int *)workers);
    leave_room_for_threads(RLIMIT_AS, 600);
    CHECK_EQ(run_on_pools_thread(pools[0], grow_with_urgency, &(int){14}), 0);
    for (int i = 0; i < 2; i++)
        destroy_pool(pools[i]);
    return 0;
}

POOL_TEST(thread_bounds, so_does_one_that_alternates_between_priorities)
{
    CHECK_EQ(run_in_child(grow_urgently_past_the_limit, &workers), 0);
}

static void release_one(void *semaphore)
{
    release_permits(semaphore, 1);
}

/* The pool's only thread waits for the discard. Its small stacks let this thread run its tasks. */
static int discard_with_no_thread_left(void *unused)
{
    (void)unused;
    weir_pool *pool;
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.workers = 1, .stack_size = 64 << 10}),
             0);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_task *waiter = spawn(pool, acquire_permit, semaphore);
    hold_until_suspended(pool, 1);
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_AS, &limit), 0);
    limit.rlim_cur = 1024 * thread_figure(gettid(), "VmSize:") + (256 << 10);
    CHECK_EQ(setrlimit(RLIMIT_AS, &limit), 0);
    weir_task_spec spec = {
        .fn = acquire_permit, .arg = semaphore, .discard = release_one, .group = group};
    CHECK_EQ(weir_submit(&spec, NULL), 0);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(weir_join(waiter), 0);
    CHECK_EQ(stats_of(pool).peak_threads, 1);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
    return 0;
}

TEST(thread_bounds, a_joiner_runs_a_discard_for_which_the_pool_can_get_no_thread)
{
    CHECK_EQ(run_in_child(discard_with_no_thread_left, NULL), 0);
}

/* The user's other processes count against this limit, so the system may refuse first. */
POOL_TEST(thread_bounds, so_they_do_at_half_of_the_limit_on_threads)
{
    shortage plan = {workers, RLIMIT_NPROC,
                     .reason = "lacks a thread: (.* limit on threads|the system refuses one)"};
    CHECK_EQ(run_in_child(outgrow_the_limit, &plan), 0);
}

#endif
