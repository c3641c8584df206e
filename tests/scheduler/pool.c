/* pool.c: making pools, their options, and which pool NULL means. */
#include "contexts.h"
#include "process.h"

enum { MOST_WORKERS = 8 };

POOL_TEST(pool, has_the_workers_it_was_asked_for)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_pool_workers(pool), workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    weir_task *one_more = spawn(pool, succeed, NULL);
    CHECK_EQ(weir_task_wait(one_more, WEIR_MS(5)), -ETIMEDOUT);
    release_workers(&busy);
    CHECK_EQ(weir_join(one_more), 0);
    destroy_pool(pool);
}

TEST(pool, null_and_zeroed_options_mean_the_defaults)
{
    weir_pool *from_null = NULL;
    CHECK_EQ(weir_pool_create(&from_null, NULL), 0);
    weir_pool *from_zeroes = make_pool(0);
    CHECK_LE(1, weir_pool_workers(from_null));
    CHECK_EQ(weir_pool_workers(from_zeroes), weir_pool_workers(from_null));
    CHECK_EQ(weir_pool_workers(NULL), weir_pool_workers(from_null));
    CHECK_EQ(run_as_task(from_null, fail, NULL), FAILURE);
    destroy_pool(from_null);
    destroy_pool(from_zeroes);
}

TEST(pool, the_environment_sets_the_default_count_only)
{
    CHECK_EQ(setenv("WEIR_WORKERS", " 3", 1), 0);
    weir_pool *by_default = make_pool(0);
    weir_pool *by_option = make_pool(2);
    CHECK_EQ(weir_pool_workers(by_default), 3);
    CHECK_EQ(weir_pool_workers(NULL), 3);
    CHECK_EQ(weir_pool_workers(by_option), 2);
    destroy_pool(by_default);
    destroy_pool(by_option);
}

static _Thread_local int this_worker = -1;

typedef struct {
    counter starts[MOST_WORKERS], stops[MOST_WORKERS];
} hook_calls;

static void note_start(int worker, void *arg)
{
    hook_calls *calls = arg;
    CHECK(worker >= 0 && worker < MOST_WORKERS);
    CHECK_EQ(this_worker, -1);
    this_worker = worker;
    count_up(&calls->starts[worker]);
}

static void note_stop(int worker, void *arg)
{
    hook_calls *calls = arg;
    CHECK_EQ(this_worker, worker);
    count_up(&calls->stops[worker]);
}

static int run_between_the_hooks(void *arg)
{
    hook_calls *calls = arg;
    CHECK_EQ(sleep_briefly(NULL), 0);
    CHECK_LE(0, this_worker);
    CHECK_EQ(count_of(&calls->stops[this_worker]), 0);
    return 0;
}

static void hold_the_second_thread(int number, void *released)
{
    if (number == 1)
        hold_until_open(released);
}

static int meet_the_others(void *arrivals)
{
    count_up(arrivals);
    await_count(arrivals, 50);
    return 0;
}

TEST(pool, no_task_is_sent_to_wait_behind_a_slow_hook)
{
    for (int workers = 2; workers <= 8; workers *= 4) {
        latch released = 0;
        counter arrivals = 0;
        weir_pool *pool = make_pool_with((weir_pool_options){
            .workers = workers, .on_start = hold_the_second_thread, .arg = &released});
        run_members(pool, 50, meet_the_others, &arrivals);
        open_latch(&released);
        destroy_pool(pool);
    }
}

POOL_TEST(pool, hooks_run_once_on_each_worker_and_never_on_a_caller)
{
    hook_calls calls = {0};
    weir_pool *pool = make_pool_with((weir_pool_options){
        .workers = workers, .on_start = note_start, .on_stop = note_stop, .arg = &calls});
    run_members(pool, 50, run_between_the_hooks, &calls);
    CHECK_EQ(weir_run(pool, fork_a_tree, NULL), 0);
    destroy_pool(pool);
    CHECK_EQ(this_worker, -1);
    for (int worker = 0; worker < MOST_WORKERS; worker++) {
        CHECK_EQ(count_of(&calls.starts[worker]), worker < workers);
        CHECK_EQ(count_of(&calls.stops[worker]), worker < workers);
    }
}

static int expect_thread_name(void *part)
{
    char name[STATUS_LINE_SIZE];
    CHECK(read_thread_field(gettid(), "Name:", name) && strstr(name, part) != NULL);
    return 0;
}

POOL_TEST(pool, its_name_shows_in_thread_names_even_if_too_long)
{
    static const char *const names[] = {"mill", "mill%s%n and a tail far past fifteen bytes"};
    char part[] = "mill";
    for (int i = 0; i < LENGTH_OF(names); i++) {
        weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .name = names[i]});
        run_members(pool, 20, expect_thread_name, part);
        destroy_pool(pool);
    }
}

static int workers_of_null(void *unused)
{
    (void)unused;
    return weir_pool_workers(NULL);
}

static int spawn_workers_of_null(void *unused)
{
    return run_as_task(NULL, workers_of_null, unused);
}

TEST(pool, null_is_the_pool_that_the_caller_runs_in)
{
    weir_pool *pool = make_pool(5);
    FOR_EACH (context, where, contexts) {
        if (where->outer == call_directly && where->inner == call_directly)
            continue;
        int expected = where->inner == call_in_another_pool ? 1 : 5;
        CHECK_EQ(run_in(where, pool, workers_of_null, NULL), expected);
        CHECK_EQ(run_in(where, pool, spawn_workers_of_null, NULL), expected);
    }
    destroy_pool(pool);
}

static int visit_pool(void *inner)
{
    int before = weir_pool_workers(NULL);
    CHECK_EQ(weir_run(inner, workers_of_null, NULL), weir_pool_workers(inner));
    CHECK_EQ(weir_run(NULL, workers_of_null, NULL), before);
    CHECK_EQ(weir_pool_workers(NULL), before);
    return FAILURE;
}

POOL_TEST(pool, run_changes_what_null_means_until_it_returns)
{
    weir_pool *outer = make_pool(workers);
    weir_pool *inner = make_pool(3);
    CHECK_EQ(visit_pool(inner), FAILURE);
    CHECK_EQ(weir_run(outer, visit_pool, inner), FAILURE);
    CHECK_EQ(weir_run(inner, visit_pool, inner), FAILURE);
    CHECK_EQ(run_as_task(outer, visit_pool, inner), FAILURE);
    destroy_pool(inner);
    destroy_pool(outer);
}

static int spawn_when_open(void *gate)
{
    hold_until_open(gate);
    return run_as_task(NULL, succeed, NULL);
}

TEST(pool, threads_that_race_to_first_use_share_one_default_pool)
{
    latch gate = 0;
    outside_thread threads[8];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], spawn_when_open, &gate);
    open_latch(&gate);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(settled_stats(NULL).completed, LENGTH_OF(threads));
}

POOL_TEST(pool, is_unaffected_when_another_is_saturated_or_destroyed)
{
    weir_pool *calm = make_pool(workers);
    weir_pool *full = make_pool_with((weir_pool_options){.workers = 2, .capacity = 2});
    occupation busy;
    occupy_workers(&busy, full, 2);
    run_members(calm, 10, fork_a_tree, NULL);

    latch gate = 0;
    weir_task *waiting = spawn(calm, await_latch, &gate);
    release_workers(&busy);
    destroy_pool(full);
    open_latch(&gate);
    CHECK_EQ(weir_join(waiting), 0);
    run_members(calm, 10, fork_a_tree, NULL);
    destroy_pool(calm);
}
