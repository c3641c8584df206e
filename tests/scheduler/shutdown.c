/* shutdown.c: what weir_pool_destroy waits for, refuses and gives back. */
#include "contexts.h"
#include "process.h"

static int sleep_then_count(void *count)
{
    CHECK_EQ(weir_sleep(WEIR_MS(2)), 0);
    return count_call(count);
}

POOL_TEST(shutdown, loses_no_task_and_leaves_handles_joinable)
{
    weir_pool *pool = make_pool(workers);
    counter ended = 0;
    weir_task *tasks[100];
    for (int i = 0; i < LENGTH_OF(tasks); i++)
        tasks[i] = spawn(pool, sleep_then_count, &ended);
    destroy_pool(pool);
    CHECK_EQ(count_of(&ended), LENGTH_OF(tasks));
    for (int i = 0; i < LENGTH_OF(tasks); i++)
        CHECK_EQ(weir_join(tasks[i]), 0);
}

enum { GENERATIONS = 1000 };

typedef struct {
    weir_group *group;
    counter born;
} lineage;

static int beget(void *arg)
{
    lineage *family = arg;
    int generation = count_up(&family->born);
    if (generation % 100 == 0)
        CHECK_EQ(sleep_briefly(NULL), 0);
    return generation < GENERATIONS ? weir_group_spawn(family->group, beget, family) : 0;
}

POOL_TEST(shutdown, covers_tasks_that_tasks_keep_spawning)
{
    weir_pool *pool = make_pool(workers);
    lineage family = {.group = make_group((weir_group_options){.pool = pool})};
    spawn_members(family.group, 1, beget, &family);
    destroy_pool(pool);
    CHECK_EQ(count_of(&family.born), GENERATIONS);
    CHECK_EQ(weir_group_destroy(family.group), 0);
}

POOL_TEST(shutdown, covers_members_still_in_a_backlog)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = 1, .rate = 1000});
    counter ended = 0;
    spawn_members(group, 10, count_call, &ended);
    destroy_pool(pool);
    CHECK_EQ(count_of(&ended), 10);
    CHECK_EQ(weir_group_destroy(group), 0);
}

typedef struct {
    weir_pool *pool;
    weir_fn *fn;
    weir_semaphore *inside;
    counter admitted, ran;
    latch left;
} visit;

static int announce_visit(void *arg)
{
    visit *call = arg;
    weir_semaphore_release(call->inside);
    int status = call->fn(call);
    open_latch(&call->left);
    return status;
}

static int make_visit(void *arg)
{
    visit *call = arg;
    return weir_run(call->pool, announce_visit, call);
}

static void destroy_during_visit(int workers, weir_fn *fn, int round)
{
    visit call = {.pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 2}),
                  .fn = fn,
                  .inside = make_semaphore(0)};
    outside_thread visitor;
    start_thread(&visitor, make_visit, &call);
    CHECK_EQ(weir_semaphore_acquire(call.inside, WEIR_FOREVER), 0);
    stagger(round);
    destroy_pool(call.pool);
    CHECK(is_open(&call.left));
    CHECK_EQ(count_of(&call.ran), count_of(&call.admitted));
    CHECK_EQ(join_thread(&visitor), 0);
    weir_semaphore_destroy(call.inside);
}

static int sleep_then_fork(void *unused)
{
    CHECK_EQ(weir_sleep(WEIR_MS(5)), 0);
    return fork_a_tree(unused);
}

POOL_TEST(shutdown, waits_for_a_call_in_progress_on_another_thread)
{
    destroy_during_visit(workers, sleep_then_fork, 0);
}

static int spawn_until_refused(void *arg)
{
    visit *call = arg;
    weir_task *tasks[20];
    int admitted = 0;
    int status = 0;
    while (status == 0 && admitted < LENGTH_OF(tasks)) {
        status = weir_spawn(call->pool, count_call, &call->ran, &tasks[admitted]);
        admitted += status == 0;
    }
    CHECK(status == 0 || status == -ESHUTDOWN);
    atomic_store(&call->admitted, admitted);
    for (int i = 0; i < admitted; i++)
        CHECK_EQ(weir_join(tasks[i]), 0);
    return 0;
}

POOL_TEST(shutdown, a_racing_spawn_runs_or_is_refused)
{
    for (int round = 0; round < TEST_SCALE(400, 100) / workers; round++)
        destroy_during_visit(workers, spawn_until_refused, round);
}

static int destroy_own_pool(void *pool)
{
    return weir_pool_destroy(pool);
}

POOL_TEST(shutdown, refuses_work_that_it_would_have_to_wait_for)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_run(pool, destroy_own_pool, pool), -EDEADLK);
    FOR_EACH (context, where, contexts) {
        if (where->outer != call_directly || where->inner != call_directly)
            CHECK_EQ(run_in(where, pool, destroy_own_pool, pool), -EDEADLK);
    }
    CHECK_EQ(run_as_task(pool, fork_a_tree, NULL), 0);
    destroy_pool(pool);
}

static int destroy_a_pool_that_needs_this_worker(void *unused)
{
    (void)unused;
    latch gate = 0;
    weir_pool *other = make_pool(1);
    weir_task *waiting = spawn(other, await_latch, &gate);
    weir_task *opener = spawn(NULL, count_call, &gate);
    destroy_pool(other);
    CHECK(is_open(&gate));
    CHECK_EQ(weir_join(waiting), 0);
    return weir_join(opener);
}

POOL_TEST(shutdown, suspends_a_task_of_another_pool)
{
    run_in_new_pool(workers, destroy_a_pool_that_needs_this_worker, NULL);
}

static int use_timers_and_blocking_threads(void *unused)
{
    return weir_blocking(sleep_then_fork, unused) | sleep_then_fork(unused);
}

POOL_TEST(shutdown, gives_back_threads_and_descriptors)
{
    /* The first pool may set up what the whole process shares. */
    run_in_new_pool(workers, use_timers_and_blocking_threads, NULL);
    int threads = count_threads();
    int descriptors = count_descriptors();
    for (int i = 0; i < 3; i++)
        run_in_new_pool(workers, use_timers_and_blocking_threads, NULL);
    CHECK_EQ(count_descriptors(), descriptors);
    /* The kernel lists a joined thread for a moment longer. */
    while (count_threads() > threads)
        hold_briefly();
}
