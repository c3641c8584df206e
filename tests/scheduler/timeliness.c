/* timeliness.c: what computes or blocks never keeps other work from running. In each test the long
 * code ends only once the other work has run, so a breach is a hang, and no test reads a clock. */
#include "fixtures.h"

enum { CROWD = 200 };

typedef struct {
    counter busy;
    latch released;
    weir_semaphore *semaphore;
    int workers;
} scene;

static int compute_until_released(void *arg)
{
    scene *stage = arg;
    count_up(&stage->busy);
    compute_until_open(&stage->released);
    return 0;
}

static int compute_as_body(int64_t index, void *stage)
{
    (void)index;
    return compute_until_released(stage);
}

static int compute_in_loop(void *arg)
{
    const scene *stage = arg;
    return weir_for(0, stage->workers, compute_as_body, arg, NULL);
}

static int release_scene(void *arg)
{
    open_latch(&((scene *)arg)->released);
    return 0;
}

static int acquire_then_release(void *arg)
{
    const scene *stage = arg;
    return acquire_permit(stage->semaphore) | release_scene(arg);
}

static void check_wait_ends(int workers, weir_fn *long_code, int copies)
{
    weir_pool *pool = make_pool(workers);
    scene stage = {.semaphore = make_semaphore(0), .workers = workers};
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, 1, acquire_then_release, &stage);
    hold_until_suspended(pool, 1);
    spawn_members(group, copies, long_code, &stage);
    hold_until_count(&stage.busy, workers);
    weir_semaphore_release(stage.semaphore);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(stage.semaphore);
    destroy_pool(pool);
}

POOL_TEST(timeliness, a_wait_ends_while_tasks_or_a_loop_compute_on_every_worker)
{
    check_wait_ends(workers, compute_until_released, workers);
    check_wait_ends(workers, compute_in_loop, 1);
}

static int spin_until_cancelled(void *unused)
{
    while (!weir_cancelled())
        sched_yield();
    return succeed(unused) - ECANCELED;
}

static int cancel_late_child(void *unused)
{
    weir_task *child = spawn(NULL, spin_until_cancelled, unused);
    CHECK_EQ(weir_task_wait(child, WEIR_MS(1)), -ETIMEDOUT);
    weir_task_cancel(child);
    CHECK_EQ(weir_join(child), -ECANCELED);
    return 0;
}

POOL_TEST(timeliness, a_timed_wait_for_a_child_that_computes_times_out)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, 2 * workers, cancel_late_child, NULL);
    destroy_pool(pool);
}

static int acquire_then_meet(void *arg)
{
    scene *stage = arg;
    CHECK_EQ(acquire_permit(stage->semaphore), 0);
    count_up(&stage->busy);
    compute_until_count(&stage->busy, stage->workers);
    return 0;
}

static void check_wakers_meet(int workers)
{
    weir_pool *pool = make_pool(workers);
    scene stage = {.semaphore = make_semaphore(0), .workers = workers};
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, workers, acquire_then_meet, &stage);
    hold_until_suspended(pool, workers);
    for (int i = 0; i < workers; i++)
        weir_semaphore_release(stage.semaphore);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(stage.semaphore);
    destroy_pool(pool);
}

POOL_TEST(timeliness, tasks_that_wait_and_then_compute_all_run_at_once)
{
    for (int round = 0; round < 10; round++)
        check_wakers_meet(workers);
}

TEST(timeliness, so_they_do_on_many_workers)
{
    check_wakers_meet(64);
}

static int block_until_all_have_started(int64_t index, void *arg)
{
    (void)index;
    scene *stage = arg;
    count_up(&stage->busy);
    hold_until_count(&stage->busy, stage->workers + 8);
    return 0;
}

static int block_as_task(void *stage)
{
    return block_until_all_have_started(0, stage);
}

POOL_TEST(timeliness, blocked_tasks_and_bodies_let_queued_ones_start)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, workers + 8, block_as_task, &(scene){.workers = workers});
    weir_for_options options = {.pool = pool, .limit = workers + 8};
    CHECK_EQ(weir_for(0, workers + 8, block_until_all_have_started, &(scene){.workers = workers},
                      &options),
             0);
    destroy_pool(pool);
}

POOL_TEST(timeliness, a_task_of_higher_priority_starts_beside_a_loop)
{
    weir_pool *pool = make_pool(workers);
    for (weir_priority priority = WEIR_NORMAL; priority <= WEIR_HIGH; priority++) {
        scene stage = {.workers = workers};
        weir_task_spec spec = {.pool = pool, .arg = &stage};
        spec.fn = compute_in_loop, spec.priority = priority - 1;
        weir_task *loop = submit(spec);
        hold_until_count(&stage.busy, workers);
        spec.fn = release_scene, spec.priority = priority;
        CHECK_EQ(weir_join(submit(spec)) | weir_join(loop), 0);
    }
    destroy_pool(pool);
}

static int take_ready_permits(void *arg)
{
    scene *stage = arg;
    while (!is_open(&stage->released))
        CHECK_EQ(release_permit(stage->semaphore) | acquire_permit(stage->semaphore), 0);
    return 0;
}

static int start_busy_child_then_release(void *stage)
{
    weir_task *child = spawn(NULL, take_ready_permits, stage);
    CHECK_EQ(weir_sleep(WEIR_MS(1)), 0);
    return release_scene(stage) | weir_join(child);
}

TEST(timeliness, waits_that_are_always_ready_yield_to_those_that_share_the_thread)
{
    weir_pool *pool = make_pool_without_spares(1);
    scene stage = {.semaphore = make_semaphore(0)};
    CHECK_EQ(run_as_task(pool, start_busy_child_then_release, &stage), 0);
    weir_semaphore_destroy(stage.semaphore);
    destroy_pool(pool);
}

POOL_TEST(timeliness, a_crowd_that_shares_threads_does_not_take_in_other_work)
{
    weir_pool *pool = make_pool(workers);
    scene stage = {.semaphore = make_semaphore(0), .workers = workers};
    weir_group *crowd = make_sharing_group(pool);
    spawn_members(crowd, CROWD, acquire_permit, stage.semaphore);
    hold_until_suspended(pool, CROWD);
    weir_task *loop = spawn(pool, compute_in_loop, &stage);
    hold_until_count(&stage.busy, workers);
    for (int i = 0; i < CROWD; i++)
        weir_semaphore_release(stage.semaphore);
    CHECK_EQ(weir_group_destroy(crowd), 0);
    CHECK_EQ(release_scene(&stage) | weir_join(loop), 0);
    weir_semaphore_destroy(stage.semaphore);
    destroy_pool(pool);
}

static pthread_key_t slow_key;

static void hold_in_destructor(void *arg)
{
    scene *stage = arg;
    count_up(&stage->busy);
    hold_until_open(&stage->released);
}

static int set_slow_key(void *stage)
{
    return pthread_setspecific(slow_key, stage);
}

static int leave_a_slow_blocking_thread(void *stage)
{
    return weir_blocking(set_slow_key, stage);
}

static int leave_a_slow_spare_thread(void *stage)
{
    weir_task *on_a_spare_thread = spawn(NULL, set_slow_key, stage);
    CHECK_EQ(weir_task_wait(on_a_spare_thread, WEIR_SECONDS(60)), 0);
    return weir_join(on_a_spare_thread);
}

static int block_until_released(void *stage)
{
    hold_until_open(&((scene *)stage)->released);
    return 0;
}

TEST(timeliness, blocked_tasks_let_others_start_while_ending_threads_run_their_destructors)
{
    CHECK_EQ(pthread_key_create(&slow_key, hold_in_destructor), 0);
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = 1, .spare_threads = WEIR_UNBOUNDED});
    scene stage = {0};
    CHECK_EQ(weir_run(pool, leave_a_slow_blocking_thread, &stage), 0);
    CHECK_EQ(run_as_task(pool, leave_a_slow_spare_thread, &stage), 0);
    hold_until_count(&stage.busy, 2);
    weir_task *blocked = spawn(pool, block_until_released, &stage);
    CHECK_EQ(run_as_task(pool, release_scene, &stage) | weir_join(blocked), 0);
    destroy_pool(pool);
}
