/* callers.c: what a loop promises the code around it. */
#include "probe.h"

static int second_level(int64_t index, void *count)
{
    (void)index;
    return weir_for(0, 8, count_index, count, NULL);
}

static int first_level(int64_t index, void *count)
{
    (void)index;
    return weir_for(0, 8, second_level, count, NULL);
}

static int nest_three_deep(void *options)
{
    counter leaves = 0;
    CHECK_EQ(weir_for(0, 8, first_level, &leaves, options), 0);
    CHECK_EQ(count_of(&leaves), 512);
    return 0;
}

LOOP_TEST(callers, loops_nest_three_deep)
{
    nest_three_deep(NULL);
}

LOOP_TEST(callers, a_blocking_call_may_loop)
{
    CHECK_EQ(weir_blocking(nest_three_deep, NULL), 0);
}

TEST(callers, no_pool_means_the_default_pool)
{
    nest_three_deep(NULL);
}

static int loop_many_times(void *options)
{
    for (int round = 0; round < TEST_SCALE(100, 10); round++)
        nest_three_deep(options);
    return 0;
}

POOL_TEST(callers, many_threads_share_a_pool)
{
    weir_for_options options = {.pool = make_pool(workers)};
    outside_thread threads[6];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], loop_many_times, &options);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    destroy_pool(options.pool);
}

static int check_pool_of_three(probe *loop, int64_t index)
{
    (void)index;
    meet(loop, 3);
    CHECK_EQ(weir_pool_workers(NULL), 3);
    return 0;
}

LOOP_TEST(callers, bodies_run_in_the_pool_that_the_options_name)
{
    int workers = weir_pool_workers(NULL);
    probe loop = {.end = 10, .body = check_pool_of_three, .options.pool = make_pool(3)};
    check_completes(&loop);
    CHECK_EQ(weir_pool_workers(NULL), workers);
    destroy_pool(loop.options.pool);
}

static int destroy_own_pool(probe *loop, int64_t index)
{
    (void)index;
    meet(loop, 2);
    CHECK_EQ(weir_pool_destroy(loop->options.pool), -EDEADLK);
    return 0;
}

POOL_TEST(callers, a_body_cannot_destroy_its_pool)
{
    probe loop = {.end = 2, .body = destroy_own_pool};
    loop.options = (weir_for_options){.pool = make_pool(workers), .limit = 2};
    check_completes(&loop);
    destroy_pool(loop.options.pool);
}

static int spawn_and_join(probe *loop, int64_t index)
{
    (void)index;
    return run_as_task(NULL, count_call, &loop->count);
}

LOOP_TEST(callers, bodies_may_spawn_and_join)
{
    probe loop = {.end = 50, .body = spawn_and_join, .options.limit = 5};
    check_completes(&loop);
    CHECK_EQ(count_of(&loop.count), 50);
}

/* Slow enough that other workers take a share, which the loop's caller must then wait for. */
static int compute_a_while(int64_t index, void *unused)
{
    (void)index, (void)unused;
    hold_briefly();
    return 0;
}

static int loop_under_mutex(void *mutex)
{
    CHECK_EQ(pthread_mutex_lock(mutex), 0);
    int status = weir_for(0, 8, compute_a_while, NULL, NULL);
    CHECK_EQ(pthread_mutex_unlock(mutex), 0);
    return status;
}

static int body_under_mutex(int64_t index, void *mutex)
{
    (void)index;
    return loop_under_mutex(mutex);
}

/* The mutex checks for errors, so taking it again on the same thread fails at once. */
POOL_TEST(callers, a_mutex_may_be_held_across_a_loop)
{
    pthread_mutexattr_t checking;
    pthread_mutex_t mutex;
    CHECK_EQ(pthread_mutexattr_init(&checking), 0);
    CHECK_EQ(pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK), 0);
    CHECK_EQ(pthread_mutex_init(&mutex, &checking), 0);

    weir_pool *pool = make_pool(workers);
    weir_group *tasks = make_group((weir_group_options){.pool = pool});
    spawn_members(tasks, 30, loop_under_mutex, &mutex);
    CHECK_EQ(weir_for(0, 30, body_under_mutex, &mutex, &(weir_for_options){.pool = pool}), 0);
    CHECK_EQ(weir_group_destroy(tasks), 0);
    destroy_pool(pool);
}

static int keep_scratch(probe *loop, int64_t index)
{
    (void)loop;
    static _Thread_local volatile int64_t scratch;
    scratch = index;
    int status = weir_for(0, 4, compute_a_while, NULL, NULL);
    CHECK_EQ(scratch, index);
    return status;
}

LOOP_TEST(callers, thread_local_scratch_survives_an_inner_loop)
{
    check_completes(&(probe){.end = 20, .body = keep_scratch});
}

POOL_TEST(callers, a_thread_loops_alone_when_every_worker_is_blocked)
{
    weir_for_options options = {.pool = make_pool(workers), .limit = 4};
    occupation busy;
    occupy_workers(&busy, options.pool, workers);
    nest_three_deep(&options);
    release_workers(&busy);
    destroy_pool(options.pool);
}

static int loop_past_long_tasks(void *unused)
{
    (void)unused;
    counter started = 0;
    weir_group *long_tasks = make_group((weir_group_options){0});
    spawn_members(long_tasks, 20, compute_until_cancelled, &started);
    CHECK_EQ(weir_for(0, 50, compute_a_while, NULL, NULL), 0);
    weir_group_cancel(long_tasks);
    CHECK_EQ(weir_group_destroy(long_tasks), -ECANCELED);
    return 0;
}

/* Those tasks end only once the loop has returned. */
POOL_TEST(callers, a_short_loop_returns_past_queued_long_tasks)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_run(pool, loop_past_long_tasks, NULL), 0);
    CHECK_EQ(run_as_task(pool, loop_past_long_tasks, NULL), 0);
    destroy_pool(pool);
}
