/* limits.c: how many bodies are in progress, on which threads, and how fast they may start. */
#include "probe.h"

static _Thread_local char this_thread;

static int count_if_on_caller(probe *loop, int64_t index)
{
    (void)index;
    if (loop->context == &this_thread)
        count_up(&loop->count);
    meet(loop, loop->options.limit);
    await_briefly();
    return 0;
}

LOOP_TEST(limits, one_runs_in_order_on_the_calling_thread)
{
    probe loop = {.end = 10, .body = count_if_on_caller, .options.limit = 1};
    loop.context = &this_thread;
    check_completes(&loop);
    CHECK_EQ(count_of(&loop.count), 10);
    for (int i = 0; i < 10; i++)
        CHECK_EQ(loop.order[i], i);
}

LOOP_TEST(limits, the_caller_runs_bodies_too)
{
    probe loop = {.end = 2, .body = count_if_on_caller, .options.limit = 2};
    loop.context = &this_thread;
    check_completes(&loop);
    CHECK_LE(1, count_of(&loop.count));
}

static int sleep_with_partner(probe *loop, int64_t index)
{
    (void)index;
    await_count(&loop->met, (count_up(&loop->met) + 1) / 2 * 2);
    return weir_sleep(LINGER);
}

LOOP_TEST(limits, ten_sleepers_run_in_five_rounds_of_two)
{
    probe loop = {.end = 10, .body = sleep_with_partner, .options.limit = 2};
    check_completes(&loop);
    CHECK_EQ(count_of(&loop.bodies.peak), 2);
    for (int round = 0; round < 5; round++) {
        int64_t first = loop.order[2 * round], second = loop.order[2 * round + 1];
        CHECK_EQ(first < second ? first : second, round);
        CHECK_EQ(first < second ? second : first, round + 5);
    }
}

/* The probe checks that the peak goes no higher. */
static int sleep_until_peak(probe *loop, int64_t index)
{
    (void)index;
    while (count_of(&loop->bodies.peak) < loop->action)
        CHECK_EQ(weir_sleep(LINGER), 0);
    return weir_sleep(LINGER);
}

LOOP_TEST(limits, waiting_bodies_reach_a_limit_above_the_workers)
{
    const int limits[] = {8, 100};
    for (int i = 0; i < LENGTH_OF(limits); i++) {
        probe loop = {.end = 2 * limits[i], .body = sleep_until_peak, .action = limits[i]};
        loop.options.limit = limits[i];
        check_completes(&loop);
    }
}

LOOP_TEST(limits, unbounded_starts_every_waiting_body)
{
    probe loop = {.end = 30, .body = sleep_until_peak, .action = 30};
    loop.options.limit = WEIR_UNBOUNDED;
    check_completes(&loop);
}

LOOP_TEST(limits, the_default_is_the_worker_count)
{
    int workers = weir_pool_workers(NULL);
    check_completes(&(probe){.end = 3 * workers, .body = sleep_until_peak, .action = workers});
}

static int compute_until_peak(probe *loop, int64_t index)
{
    (void)index;
    hold_until_count(&loop->bodies.peak, loop->action);
    return 0;
}

LOOP_TEST(limits, computing_bodies_use_every_worker)
{
    int workers = weir_pool_workers(NULL);
    check_completes(&(probe){.end = 100, .body = compute_until_peak, .action = workers});
}

POOL_TEST(limits, lanes_past_the_pools_capacity_still_finish)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .capacity = 1});
    probe loop = {.end = 20, .body = sleep_until_peak, .options = {.pool = pool, .limit = 20}};
    check_completes(&loop);
    destroy_pool(pool);
}

static int await_six(int64_t index, void *inner_bodies)
{
    (void)index;
    gauge *level = inner_bodies;
    gauge_enter(level);
    await_count(&level->peak, 6);
    int status = weir_sleep(LINGER);
    gauge_leave(level);
    return status;
}

static int run_three_at_a_time(probe *loop, int64_t index)
{
    (void)index;
    return weir_for(0, 6, await_six, loop->context, &(weir_for_options){.limit = 3});
}

LOOP_TEST(limits, nested_limits_multiply)
{
    gauge inner = {0};
    check_completes(
        &(probe){.end = 4, .body = run_three_at_a_time, .context = &inner, .options.limit = 2});
    CHECK_EQ(count_of(&inner.peak), 6);
}

/* Only a lower bound on the time, which load cannot break. */
LOOP_TEST(limits, a_rate_spaces_calls_across_all_lanes)
{
    const weir_for_options paced = {.limit = 4, .rate = 2000, .max_grain = 1};
    for (int as_ranges = 0; as_ranges < 2; as_ranges++) {
        weir_time start = weir_now();
        check_completes(
            &(probe){.end = 21, .range_body = as_ranges ? accept_range : NULL, .options = paced});
        CHECK_LE(WEIR_MS(10), weir_now() - start);
    }
}

LOOP_TEST(limits, a_rate_counts_calls_not_indices)
{
    probe loop = {
        .end = 1000, .range_body = accept_range, .options = {.rate = 1e-3, .grain = 1000}};
    check_completes(&loop);
}

static int act_after_a_moment(probe *loop, int64_t index)
{
    (void)index;
    CHECK_EQ(weir_sleep(LINGER), 0);
    return take_action(loop, loop->action);
}

/* The next call is due in a thousand seconds. */
LOOP_TEST(limits, a_wait_for_the_rate_ends_with_the_loop)
{
    const int outcomes[][2] = {{FAILURE, FAILURE}, {CANCEL, -ECANCELED}, {WEIR_STOP, 0}};
    for (int i = 0; i < LENGTH_OF(outcomes); i++) {
        probe loop = {.end = 10, .body = act_after_a_moment, .action = outcomes[i][0]};
        loop.options = (weir_for_options){.limit = 3, .rate = 1e-3, .token = make_token()};
        CHECK_EQ(run_probe(&loop), outcomes[i][1]);
        CHECK_EQ(count_of(&loop.started), 1);
        weir_token_destroy(loop.options.token);
    }
    probe loop = {.end = 10, .options = {.rate = 1e-3, .timeout = LINGER}};
    CHECK_EQ(run_probe(&loop), -ETIMEDOUT);
    CHECK_LE(count_of(&loop.started), 1);
}
