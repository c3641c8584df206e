/* line.c: who gets a worker next, of tasks that were woken and tasks that are queued. */
#include "fixtures.h"

enum { QUEUED = 100 };

typedef struct {
    weir_semaphore *alarm;
    occupation awake;
} sleepers;

static int wake_and_compute(void *arg)
{
    sleepers *all = arg;
    CHECK_EQ(acquire_permit(all->alarm), 0);
    return hold_worker(&all->awake);
}

POOL_TEST(line, woken_tasks_run_at_once_and_get_the_next_workers_ahead_of_queued_ones)
{
    weir_pool *pool = make_pool(workers);
    sleepers all = {make_semaphore(0), {.group = make_group((weir_group_options){.pool = pool})}};
    occupation busy;
    counter ran = 0;
    spawn_members(all.awake.group, workers, wake_and_compute, &all);
    hold_until_suspended(pool, workers);
    occupy_workers(&busy, pool, workers);
    spawn_members(all.awake.group, QUEUED, count_call, &ran);
    release_permits(all.alarm, workers);
    hold_until_count(&all.awake.holding, workers);
    release_workers(&busy);
    hold_for(WEIR_MS(10));
    /* Each worker may have been due to give a queued task its fair turn. */
    CHECK_LE(count_of(&ran), workers);
    release_workers(&all.awake);
    CHECK_EQ(count_of(&ran), QUEUED);
    weir_semaphore_destroy(all.alarm);
    destroy_pool(pool);
}

typedef struct {
    weir_semaphore *baton;
    counter laps;
    latch is_over;
} relay;

/* Each wakes the other once that is waiting, and waits once that is running. So whenever one gives
 * up the worker, the other is in line for it. */
static int run_laps(void *arg)
{
    relay *race = arg;
    while (acquire_permit(race->baton) == 0 && !is_open(&race->is_over)) {
        int lap = count_up(&race->laps);
        while (stats_of(NULL).suspended == 0 && !is_open(&race->is_over))
            sched_yield();
        weir_semaphore_release(race->baton);
        while (count_of(&race->laps) == lap && !is_open(&race->is_over))
            sched_yield();
    }
    return release_permit(race->baton);
}

POOL_TEST(line, a_queued_task_gets_its_turn_though_the_line_is_never_empty)
{
    weir_pool *pool = make_pool(workers);
    relay race = {.baton = make_semaphore(0)};
    weir_group *group = make_group((weir_group_options){.pool = pool});
    occupation busy;
    spawn_members(group, 2, run_laps, &race);
    hold_until_suspended(pool, 2);
    occupy_workers(&busy, pool, workers - 1);
    weir_semaphore_release(race.baton);
    hold_until_count(&race.laps, 3);
    CHECK_EQ(join_without_helping(spawn(pool, count_call, &race.is_over)), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
    release_workers(&busy);
    weir_semaphore_destroy(race.baton);
    destroy_pool(pool);
}

static int yield_once_to_a_child(void *unused)
{
    (void)unused;
    latch ran = 0;
    weir_task *child = spawn(NULL, count_call, &ran);
    CHECK_EQ(weir_yield(), 0);
    compute_until_open(&ran);
    return weir_join(child);
}

POOL_TEST(line, one_yield_gives_a_queued_task_its_turn)
{
    run_on_last_worker((weir_pool_options){.workers = workers},
                       (weir_task_spec){.fn = yield_once_to_a_child});
}

typedef struct {
    counter thread;
    latch child_ran;
} blocking_call;

/* It never sleeps, so the monitor would not take a worker from it. */
static int compute_until_child_has_run(void *arg)
{
    blocking_call *call = arg;
    compute_until_open(&call->child_ran);
    return note_kernel_id(&call->thread);
}

static int block_beside_a_child(void *is_in_place)
{
    blocking_call call = {0};
    weir_task *child = spawn(NULL, count_call, &call.child_ran);
    CHECK_EQ(weir_blocking(compute_until_child_has_run, &call), 0);
    CHECK_EQ(count_of(&call.thread) == gettid(), *(const bool *)is_in_place);
    return weir_join(child);
}

POOL_TEST(line, a_blocking_call_gives_up_its_worker_and_runs_in_place_unless_it_shares)
{
    for (int shares = 0; shares < 2; shares++)
        run_on_last_worker((weir_pool_options){.workers = workers},
                           (weir_task_spec){.fn = block_beside_a_child,
                                            .arg = &(bool){!shares},
                                            .share_threads = shares});
}
