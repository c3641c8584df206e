/* together.c: what all four algorithms promise about their caller, and about callbacks that wait.
 */
#include "reducers.h"

enum { COUNT = 2100 }; /* three leaves of a sort */

/* Every callback of every algorithm calls `aside` now and then. */
struct trial {
    weir_fn *aside;
    counter calls;
    int64_t read, written;
    counter emitted;
};

static int step_aside(struct trial *trial, int period)
{
    return count_up(&trial->calls) % period == 0 ? trial->aside(NULL) : 0;
}

static int fold_aside(int64_t begin, int64_t end, void *accumulator, void *trial)
{
    int status = step_aside(trial, 3);
    return status ? status : fold_span(begin, end, accumulator, NULL);
}

static void combine_aside(void *left, const void *right, void *trial)
{
    CHECK_EQ(step_aside(trial, 5), 0);
    join_spans(left, right, NULL);
}

static weir_reducer aside_reducer(void)
{
    weir_reducer reducer = span_reducer(NULL, COUNT / 12);
    reducer.fold = fold_aside;
    reducer.combine = combine_aside;
    return reducer;
}

static int try_reduce(struct trial *trial)
{
    weir_reducer reducer = aside_reducer();
    struct span span;
    int status = weir_reduce(0, COUNT, &reducer, trial, &span);
    CHECK(status || (span.begin == 0 && span.end == COUNT));
    return status;
}

static int emit_aside(int64_t begin, int64_t end, const void *before, void *arg)
{
    (void)end;
    struct trial *trial = arg;
    CHECK_EQ(((const struct span *)before)->end, begin);
    count_up(&trial->emitted);
    return step_aside(trial, 3);
}

static int try_scan(struct trial *trial)
{
    weir_reducer reducer = aside_reducer();
    int status = weir_scan(0, COUNT, &reducer, emit_aside, trial, NULL);
    CHECK(status || count_of(&trial->emitted) == 12);
    return status;
}

static int compare_aside(const void *a, const void *b, void *trial)
{
    CHECK_EQ(step_aside(trial, 4000), 0);
    return *(const int *)a - *(const int *)b;
}

static int try_sort(struct trial *trial)
{
    int keys[COUNT];
    for (int i = 0; i < COUNT; i++)
        keys[i] = i * 1013 % COUNT;
    int status = weir_sort(keys, COUNT, sizeof *keys, compare_aside, trial);
    for (int i = 0; i < COUNT && status == 0; i++)
        CHECK_EQ(keys[i], i);
    return status;
}

static int read_aside(void *item, void *arg)
{
    struct trial *trial = arg;
    *(int64_t *)item = trial->read++;
    return trial->read > 12 ? WEIR_STOP : step_aside(trial, 7);
}

static int transform_aside(void *item, void *trial)
{
    *(int64_t *)item *= 2;
    return step_aside(trial, 3);
}

static int write_aside(void *item, void *arg)
{
    struct trial *trial = arg;
    CHECK_EQ(*(int64_t *)item, 2 * trial->written++);
    return step_aside(trial, 7);
}

static int try_pipeline(struct trial *trial)
{
    const weir_pipeline_spec spec = {.item_size = sizeof(int64_t),
                                     .read = read_aside,
                                     .transform = transform_aside,
                                     .write = write_aside,
                                     .limit = 3,
                                     .window = 3};
    int status = weir_pipeline(&spec, trial);
    CHECK(status || trial->written == 12);
    return status;
}

static int (*const algorithms[])(struct trial *) = {try_reduce, try_scan, try_sort, try_pipeline};

static int try_each(weir_fn *aside)
{
    for (int i = 0; i < LENGTH_OF(algorithms); i++)
        CHECK_EQ(algorithms[i](&(struct trial){.aside = aside}), 0);
    return 0;
}

/* Runs fn in many tasks, and on this thread beside them. */
static void run_in_a_crowd(int workers, int tasks, weir_fn *fn)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, tasks, fn, NULL);
    CHECK_EQ(weir_run(pool, fn, NULL), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* ---- Callbacks that never wait ---- */

static int give_thieves_time(void *unused)
{
    hold_briefly();
    return succeed(unused);
}

/* Another task that ran in the middle of this one would find the mutex its thread's own. */
static int hold_a_mutex_across_each(void *unused)
{
    pthread_mutex_t *mutex = checked_mutex();
    CHECK_EQ(pthread_mutex_lock(mutex), 0);
    try_each(give_thieves_time);
    CHECK_EQ(pthread_mutex_unlock(mutex), 0);
    return succeed(unused);
}

POOL_TEST(together, a_mutex_may_be_held_across_each)
{
    run_in_a_crowd(workers, 10, hold_a_mutex_across_each);
}

static _Thread_local volatile bool is_inside;

static int check_outside(void *unused)
{
    CHECK(!is_inside);
    return succeed(unused);
}

static int queue_a_task_before_each(void *unused)
{
    weir_group *group = make_group((weir_group_options){0});
    for (int round = 0; round < 5; round++) {
        spawn_members(group, 20, check_outside, NULL);
        is_inside = true;
        try_each(give_thieves_time);
        is_inside = false;
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    return succeed(unused);
}

static int check_nothing_is_suspended(void *unused)
{
    CHECK_EQ(stats_of(NULL).suspended, 0);
    return give_thieves_time(unused);
}

static int try_each_unsuspended(void *unused)
{
    for (int round = 0; round < 5; round++)
        try_each(check_nothing_is_suspended);
    return succeed(unused);
}

POOL_TEST(together, nothing_suspends_and_no_task_runs_in_the_middle)
{
    run_in_new_pool(workers, try_each_unsuspended, NULL);
    run_in_new_pool(workers, queue_a_task_before_each, NULL);
}

/* ---- Callbacks that wait ---- */

static int wait_in_a_fork(void *unused)
{
    return weir_both(give_thieves_time, unused, sleep_briefly, unused);
}

static int wait_for_a_task(void *unused)
{
    return run_as_task(NULL, succeed, unused);
}

static int wait_off_the_workers(void *unused)
{
    return weir_blocking(succeed, unused);
}

static int wait_in_a_pipeline(void *unused)
{
    (void)unused;
    return try_pipeline(&(struct trial){.aside = yield_once});
}

static int wait_in_every_way(void *unused)
{
    weir_fn *const ways[] = {sleep_briefly, wait_in_a_fork, wait_for_a_task, wait_off_the_workers,
                             wait_in_a_pipeline};
    for (int i = 0; i < LENGTH_OF(ways); i++)
        try_each(ways[i]);
    return succeed(unused);
}

POOL_TEST(together, any_callback_may_wait)
{
    run_in_new_pool(workers, wait_in_every_way, NULL);
    run_in_a_crowd(workers, 3, wait_in_every_way);
}

/* ---- Calls that cannot start ---- */

static void check_each_refuses(int status)
{
    for (int i = 0; i < LENGTH_OF(algorithms); i++) {
        struct trial trial = {.aside = succeed};
        CHECK_EQ(algorithms[i](&trial), status);
        CHECK_EQ(count_of(&trial.calls), 0);
    }
}

static int try_each_once_cancelled(void *unused)
{
    hold_until_cancelled();
    check_each_refuses(-ECANCELED);
    return fail(unused);
}

TEST(together, a_cancelled_caller_starts_nothing)
{
    CHECK_EQ(weir_within(WEIR_US(1), try_each_once_cancelled, NULL), FAILURE);
}
