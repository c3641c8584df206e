/* isolation.c: no unrelated work runs in the middle of code that never waits. */
#include "fixtures.h"

static int uneven_body(int64_t index, void *count)
{
    stagger((int)index);
    return count_call(count);
}

static int run_inner_loop(int64_t index, void *count)
{
    return weir_for(index, index + 4, uneven_body, count, NULL);
}

static void run_nested_work(void)
{
    counter bodies = 0;
    CHECK_EQ(weir_for(0, 4, run_inner_loop, &bodies, NULL), 0);
    CHECK_EQ(count_of(&bodies), 16);
    CHECK_EQ(fork_a_tree(NULL), 0);
}

static int as_loop_body(int64_t index, void *fn)
{
    (void)index;
    return (*(weir_fn **)fn)(NULL);
}

static int loop_over(void *fn)
{
    return weir_for(0, 20, as_loop_body, fn, NULL);
}

/* Keeps other calls of fn on offer, as tasks and as forked jobs, all the while. */
static void run_in_a_crowd(int workers, weir_fn *fn)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    for (int i = 0; i < 3; i++) {
        spawn_members(group, 1, loop_over, (void *)&fn);
        spawn_members(group, 20, fn, NULL);
    }
    CHECK_EQ(weir_run(pool, loop_over, (void *)&fn), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

static int hold_a_mutex_across_nested_work(void *unused)
{
    pthread_mutex_t *mutex = checked_mutex();
    CHECK_EQ(pthread_mutex_lock(mutex), 0);
    run_nested_work();
    CHECK_EQ(pthread_mutex_unlock(mutex), 0);
    return succeed(unused);
}

POOL_TEST(isolation, a_mutex_may_be_held_across_loops_and_forks)
{
    run_in_a_crowd(workers, hold_a_mutex_across_nested_work);
}

static int use_scratch_across_nested_work(void *unused)
{
    static counter tickets;
    static _Thread_local volatile int scratch;
    int ticket = count_up(&tickets);
    scratch = ticket;
    run_nested_work();
    CHECK_EQ(scratch, ticket);
    return succeed(unused);
}

POOL_TEST(isolation, thread_local_scratch_survives_loops_and_forks)
{
    run_in_a_crowd(workers, use_scratch_across_nested_work);
}

/* The long tasks end only after the short work has, so taking one up would hang. */
static int queue_long_tasks_then_loop(void *unused)
{
    occupation busy = {.group = make_group((weir_group_options){0})};
    for (int i = 0; i < 20; i++) {
        spawn_members(busy.group, 1, hold_worker, &busy);
        run_nested_work();
    }
    release_workers(&busy);
    return succeed(unused);
}

POOL_TEST(isolation, a_short_loop_returns_while_long_tasks_are_queued)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_run(pool, queue_long_tasks_then_loop, NULL), 0);
    CHECK_EQ(run_as_task(pool, queue_long_tasks_then_loop, NULL), 0);
    destroy_pool(pool);
}
