/* fairness.c: priorities order queued tasks, and nothing admitted ever starves. */
#include "fixtures.h"

enum { EACH = 20 };

typedef struct {
    counter *clock;
    int started_at;
} entry;

static int note_start(void *arg)
{
    entry *self = arg;
    self->started_at = count_up(self->clock);
    return 0;
}

typedef struct {
    counter clock;
    entry entries[3][EACH];
} start_list;

static void submit_every_priority(weir_group *group, start_list *list)
{
    for (int i = 0; i < 3 * EACH; i++) {
        entry *next = &list->entries[i % 3][i / 3];
        next->clock = &list->clock;
        submit_member((weir_task_spec){.fn = note_start,
                                       .arg = next,
                                       .group = group,
                                       .priority = (weir_priority)(WEIR_LOW + i % 3)});
    }
}

/* A lower priority gets a turn now and then, so only most must be in their place. */
static void expect_priority_order(const start_list *list)
{
    int early[3] = {0};
    int late[3] = {0};
    for (int i = 0; i < 3 * EACH; i++) {
        int started_at = list->entries[i % 3][i / 3].started_at;
        early[i % 3] += started_at <= EACH;
        late[i % 3] += started_at > 2 * EACH;
    }
    CHECK_LE(EACH * 3 / 4, early[WEIR_HIGH - WEIR_LOW]);
    CHECK_LE(EACH * 3 / 4, late[0]);
}

POOL_TEST(priority, higher_starts_first_and_equals_start_in_order)
{
    weir_pool *pool = make_pool(workers);
    occupation others;
    occupation last;
    occupy_workers(&others, pool, workers - 1);
    occupy_workers(&last, pool, 1);
    start_list list = {0};
    submit_every_priority(last.group, &list);
    release_workers(&last);
    release_workers(&others);
    expect_priority_order(&list);
    for (int i = 3; i < 3 * EACH; i++)
        CHECK_LE(list.entries[i % 3][i / 3 - 1].started_at, list.entries[i % 3][i / 3].started_at);
    destroy_pool(pool);
}

static int submit_from_a_task(void *list)
{
    weir_group *group = make_group((weir_group_options){0});
    submit_every_priority(group, list);
    return weir_group_destroy(group);
}

TEST(priority, holds_for_nested_spawns_too)
{
    start_list list = {0};
    run_in_new_pool(1, submit_from_a_task, &list);
    expect_priority_order(&list);
}

/* ---- Loads: work that keeps every worker supplied until `over` opens ---- */

typedef struct {
    weir_group *group;
    weir_semaphore *baton;
    latch over;
    counter steps;
} load;

static bool keep_loading(load *work)
{
    count_up(&work->steps);
    return !is_open(&work->over);
}

static int respawn(void *arg)
{
    load *work = arg;
    return keep_loading(work) ? weir_group_spawn(work->group, respawn, work) : 0;
}

static int respawn_urgently(void *arg)
{
    load *work = arg;
    weir_task_spec next = {
        .fn = respawn_urgently, .arg = work, .group = work->group, .priority = WEIR_HIGH};
    return keep_loading(work) ? weir_submit(&next, NULL) : 0;
}

/* A join is a call, and gives no turn. A wait for a task does. */
static int keep_waiting_for_children(void *work)
{
    while (keep_loading(work)) {
        weir_task *child = spawn(NULL, succeed, NULL);
        CHECK_EQ(weir_task_wait(child, WEIR_FOREVER) | weir_join(child), 0);
    }
    return 0;
}

static int keep_yielding(void *work)
{
    while (keep_loading(work))
        CHECK_EQ(weir_yield(), 0);
    return 0;
}

static int keep_napping(void *work)
{
    while (keep_loading(work))
        CHECK_EQ(weir_sleep(1), 0);
    return 0;
}

static int keep_passing_the_baton(void *arg)
{
    load *work = arg;
    while (keep_loading(work)) {
        CHECK_EQ(weir_semaphore_acquire(work->baton, WEIR_FOREVER), 0);
        CHECK_EQ(weir_yield(), 0);
        weir_semaphore_release(work->baton);
    }
    return 0;
}

/* ---- What must advance under each load ---- */

static int answer_over_a_pipe(void *arg)
{
    const int *ends = arg;
    return write(ends[1], "x", 1) == 1 ? 0 : FAILURE;
}

/* Each step needs another of the scheduler's queues to be served. */
static int pass_through_every_queue(void *arg)
{
    load *work = arg;
    CHECK_EQ(sleep_briefly(NULL), 0);
    CHECK_EQ(weir_yield(), 0);
    CHECK_EQ(weir_blocking(succeed, NULL), 0);
    CHECK_EQ(weir_join(submit((weir_task_spec){.fn = succeed, .priority = WEIR_LOW})), 0);

    /* The load buries this child in the worker's own deque. */
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    weir_task *buried = spawn(NULL, answer_over_a_pipe, ends);
    spawn_members(work->group, 1, respawn, work);
    CHECK_EQ(weir_wait_fd(ends[0], POLLIN, WEIR_FOREVER), 0);
    CHECK_EQ(weir_join(buried), 0);
    return close(ends[0]) | close(ends[1]);
}

static void expect_progress_sharing(int workers, bool shares, weir_fn *loader)
{
    weir_pool *pool = make_pool(workers);
    load work = {.group = make_group((weir_group_options){.pool = pool, .share_threads = shares}),
                 .baton = make_semaphore(workers)};
    spawn_members(work.group, 2 * workers, loader, &work);
    hold_until_count(&work.steps, 200);
    weir_task *tasks[3];
    for (int i = 0; i < LENGTH_OF(tasks); i++) {
        tasks[i] = submit((weir_task_spec){.fn = pass_through_every_queue,
                                           .arg = &work,
                                           .pool = pool,
                                           .priority = (weir_priority)(WEIR_LOW + i)});
    }
    for (int i = 0; i < LENGTH_OF(tasks); i++)
        CHECK_EQ(weir_join(tasks[i]), 0);
    open_latch(&work.over);
    CHECK_EQ(weir_group_destroy(work.group), 0);
    weir_semaphore_destroy(work.baton);
    destroy_pool(pool);
}

static void expect_progress_under(int workers, weir_fn *loader)
{
    expect_progress_sharing(workers, false, loader);
    expect_progress_sharing(workers, true, loader);
}

POOL_TEST(starvation, none_while_tasks_spawn_their_successors)
{
    expect_progress_under(workers, respawn);
}

POOL_TEST(starvation, none_while_high_priority_tasks_keep_coming)
{
    expect_progress_under(workers, respawn_urgently);
}

POOL_TEST(starvation, none_while_tasks_spawn_and_wait)
{
    expect_progress_under(workers, keep_waiting_for_children);
}

POOL_TEST(starvation, none_while_tasks_yield)
{
    expect_progress_under(workers, keep_yielding);
}

POOL_TEST(starvation, none_while_timers_are_always_due)
{
    expect_progress_under(workers, keep_napping);
}

POOL_TEST(starvation, none_while_tasks_wake_each_other)
{
    expect_progress_under(workers, keep_passing_the_baton);
}

TEST(starvation, none_while_the_worker_with_fewer_waiting_tasks_computes)
{
    enum { WAITERS = TEST_SCALE(1000, 200) };
    weir_pool *pool = make_pool(2);
    occupation busy = {0};
    occupy_workers(&busy, pool, 1);
    counter started = 0;
    weir_group *group = make_sharing_group(pool);
    spawn_members(group, WAITERS, sleep_until_cancelled, &started);
    hold_until_count(&started, WAITERS);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    release_workers(&busy);
    destroy_pool(pool);
}
