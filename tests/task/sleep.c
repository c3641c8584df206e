/* sleep.c: weir_sleep and weir_yield. */
#include "contexts.h"

static int sleep_for(void *duration)
{
    weir_time start = weir_now();
    CHECK_EQ(weir_sleep(*(const weir_time *)duration), 0);
    CHECK_LE(*(const weir_time *)duration, weir_now() - start);
    return 0;
}

static int sleep_for_each_duration(void *unused)
{
    weir_time durations[] = {INT64_MIN, -1, 0, 1, WEIR_US(10), WEIR_US(999), WEIR_US(1500)};
    for (int i = 0; i < LENGTH_OF(durations); i++)
        CHECK_EQ(sleep_for(&durations[i]), 0);
    return weir_yield() | succeed(unused);
}

POOL_TEST(sleep, lasts_at_least_as_long_as_asked_from_anywhere)
{
    run_everywhere(workers, sleep_for_each_duration, NULL);
}

static int sleep_for_ever(void *started)
{
    return weir_sleep(WEIR_FOREVER - count_up(started) % 2);
}

POOL_TEST(sleep, short_timers_fire_among_long_ones_that_come_and_go)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_task *sleepers[100];
    counter started = 0;
    for (int i = 0; i < LENGTH_OF(sleepers); i++) {
        sleepers[i] = spawn(pool, i % 2 ? sleep_for_ever : sleep_until_cancelled, &started);
        weir_time duration = WEIR_US(i * 7919 % 5000);
        submit_member((weir_task_spec){
            .fn = sleep_for, .arg = &duration, .arg_size = sizeof duration, .group = group});
        if (i % 3 == 0)
            weir_task_cancel(sleepers[i / 2]);
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    for (int i = 0; i < LENGTH_OF(sleepers); i++) {
        weir_task_cancel(sleepers[i]);
        CHECK_EQ(weir_join(sleepers[i]), -ECANCELED);
    }
    destroy_pool(pool);
}

static int sleep_then_open(void *gate)
{
    return sleep_briefly(NULL) | count_call(gate);
}

static int yield_to_a_sleeper(void *unused)
{
    latch gate = 0;
    weir_task *sleeper = spawn(NULL, sleep_then_open, &gate);
    while (!is_open(&gate))
        CHECK_EQ(weir_yield(), 0);
    return weir_join(sleeper) | succeed(unused);
}

POOL_TEST(yield, lets_queued_and_suspended_tasks_run)
{
    run_everywhere(workers, yield_to_a_sleeper, NULL);
}

static int yield_until_cancelled(void *ready)
{
    open_latch(ready);
    int status = 0;
    while (status == 0)
        status = weir_yield();
    CHECK_EQ(weir_sleep(0), -ECANCELED);
    return status;
}

POOL_TEST(yield, reports_cancellation)
{
    cancel_everywhere(workers, yield_until_cancelled);
}

/* Deadlines that arrive out of order go in a heap, and these leave it from the middle. */
static int sleep_for_hours(void *hours)
{
    return weir_sleep(AN_HOUR * *(const int *)hours);
}

POOL_TEST(sleep, timers_may_be_set_and_cancelled_in_any_order)
{
    enum { SLEEPERS = 101 };
    weir_pool *pool = make_pool(workers);
    weir_task *tasks[SLEEPERS];
    int hours[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++) {
        hours[i] = 1 + i * 37 % SLEEPERS;
        tasks[i] = spawn(pool, sleep_for_hours, &hours[i]);
    }
    hold_until_suspended(pool, SLEEPERS);
    for (int i = 0; i < SLEEPERS; i++) {
        weir_task *task = tasks[i * 59 % SLEEPERS];
        CHECK_EQ(run_as_task(pool, sleep_briefly, NULL), 0);
        CHECK_EQ(weir_task_wait(task, 0), -ETIMEDOUT);
        weir_task_cancel(task);
        CHECK_EQ(weir_join(task), -ECANCELED);
    }
    destroy_pool(pool);
}
