/* failures.c: what a failing body does to its loop, and how failures are reported. */
#include "probe.h"

LOOP_TEST(failures, any_other_status_passes_through)
{
    const int statuses[] = {1, -1, -EINVAL, -ETIMEDOUT, -ECANCELED, INT_MAX, WEIR_STOP + 1};
    for (int i = 0; i < LENGTH_OF(statuses); i++) {
        probe loop = {.begin = -20, .end = -10, .body = act_at_last, .action = statuses[i]};
        CHECK_EQ(run_probe(&loop), statuses[i]);
        CHECK_EQ(loop.result.failures, 1);
        CHECK_EQ(loop.result.failed_index, -11);
        CHECK(!loop.result.broke);
    }
}

static int fail_at_7(int64_t index, void *unused)
{
    (void)unused;
    return index == 7 ? FAILURE : 0;
}

LOOP_TEST(failures, need_no_options)
{
    CHECK_EQ(weir_for(0, INT64_MAX, fail_at_7, NULL, NULL), FAILURE);
}

static int outlast_the_failure(probe *loop, int64_t index)
{
    int status = act_in_turn(loop, index);
    if (index == 5) {
        CHECK(weir_cancelled());
        hold_for(LINGER);
    }
    return status;
}

LOOP_TEST(failures, no_more_bodies_start_and_running_ones_end_first)
{
    probe loop = {.action = FAILURE};
    CHECK_EQ(run_two_lanes(&loop, outlast_the_failure), FAILURE);
    CHECK_EQ(count_of(&loop.started), 2);
}

static int fail_or_give_up(int64_t index, void *watching)
{
    if (index == 0) {
        spin_until_open(watching);
        return FAILURE;
    }
    open_latch(watching);
    for (int looks = 1; !weir_for_should_exit(index); looks++) {
        if (looks % 100000 == 0)
            hold_briefly();
    }
    return -ECANCELED;
}

/* It would count as a second failure if it could learn of the first before it was cancelled. */
TEST(failures, a_body_that_is_told_to_exit_is_already_cancelled)
{
    weir_for_result result;
    weir_for_options options = {.pool = make_pool(2), .result = &result};
    for (int round = 0; round < RACE_ROUNDS; round++) {
        latch watching = 0;
        CHECK_EQ(weir_for(0, 2, fail_or_give_up, &watching, &options), FAILURE);
        CHECK_EQ(result.failures, 1);
    }
    destroy_pool(options.pool);
}

/* Indices 2, 0 and 1 fail in turn. */
static int fail_in_turn(probe *loop, int64_t index)
{
    meet(loop, 3);
    await_count(&loop->reported, (int)(index + 1) % 3);
    return 10 + (int)index;
}

LOOP_TEST(failures, all_are_reported_in_the_order_they_failed)
{
    probe loop = {.end = 3, .body = fail_in_turn, .options.limit = 3};
    CHECK_EQ(run_probe(&loop), 12);
    CHECK_EQ(loop.result.failures, 3);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(loop.failed[i], (i + 2) % 3);
        CHECK_EQ(loop.statuses[i], 10 + (i + 2) % 3);
    }
}

static int fail_together(probe *loop, int64_t index)
{
    meet(loop, loop->options.limit);
    return 10 + (int)index;
}

LOOP_TEST(failures, simultaneous_ones_are_reported_one_at_a_time)
{
    probe loop = {.end = 8, .body = fail_together, .options.limit = 8};
    int status = run_probe(&loop);
    CHECK_EQ(status, 10 + loop.result.failed_index);
    CHECK_EQ(loop.result.failures, 8);
}

LOOP_TEST(failures, outrank_break_stop_and_cancellation_in_either_order)
{
    const int others[] = {WEIR_BREAK, WEIR_STOP, CANCEL};
    for (int i = 0; i < LENGTH_OF(others); i++) {
        probe first = {.action = FAILURE, .second_action = others[i]};
        CHECK_EQ(run_two_lanes(&first, act_in_turn), FAILURE);
        CHECK_EQ(first.result.failed_index, 0);
        probe second = {.action = others[i], .second_action = FAILURE};
        CHECK_EQ(run_two_lanes(&second, act_in_turn), FAILURE);
        CHECK_EQ(second.result.failed_index, 5);
    }
}

static int clean_up(void *cleaned)
{
    CHECK_EQ(weir_sleep(LINGER), 0);
    return count_call(cleaned);
}

static int fail_among_sleepers(probe *loop, int64_t index)
{
    meet(loop, 4);
    if (index == 0)
        return FAILURE;
    CHECK_EQ(weir_sleep(AN_HOUR), -ECANCELED);
    CHECK_EQ(weir_shield(clean_up, &loop->count), 0);
    return -ECANCELED;
}

LOOP_TEST(failures, cancel_waiting_siblings_but_not_the_caller)
{
    weir_for_options options = {.limit = 4, .token = make_token()};
    probe loop = {.end = 100, .body = fail_among_sleepers, .options = options};
    CHECK_EQ(run_probe(&loop), FAILURE);
    CHECK_EQ(loop.result.failures, 1);
    CHECK_EQ(count_of(&loop.count), 3);
    CHECK_EQ(count_of(&loop.started), 4);

    CHECK(!weir_cancelled());
    check_completes(&(probe){.end = 10, .options = options});
    weir_token_destroy(options.token);
}

static int fail_or_loop_for_ever(probe *loop, int64_t index)
{
    if (index == 0) {
        await_open(&loop->count);
        return FAILURE;
    }
    open_latch(&loop->count);
    probe inner = {.end = INT64_MAX, .options.rate = 1000};
    CHECK_EQ(run_probe(&inner), -ECANCELED);
    return -ECANCELED;
}

LOOP_TEST(failures, cancel_a_siblings_inner_loop)
{
    probe loop = {0};
    CHECK_EQ(run_two_lanes(&loop, fail_or_loop_for_ever), FAILURE);
    CHECK_EQ(loop.result.failures, 1);
}

static int fail_every_tenth(probe *loop, int64_t index)
{
    (void)loop;
    CHECK(!weir_cancelled());
    CHECK(!weir_for_should_exit(index));
    return index % 10 == 3 ? 100 + (int)index : 0;
}

LOOP_TEST(failures, keep_going_runs_every_index_and_returns_the_first)
{
    probe loop = {.end = 1000, .body = fail_every_tenth, .options.keep_going = true};
    int status = run_probe(&loop);
    CHECK_EQ(status, 100 + loop.result.failed_index);
    CHECK_EQ(loop.result.failures, 100);
    check_visited(&loop, 0, 1000);
}

static int fail_then_end_at_5(probe *loop, int64_t index)
{
    return index == 5 ? take_action(loop, loop->action) : FAILURE;
}

LOOP_TEST(failures, keep_going_still_heeds_break_stop_and_cancellation)
{
    const int actions[] = {WEIR_BREAK, WEIR_STOP, CANCEL};
    for (int i = 0; i < LENGTH_OF(actions); i++) {
        probe loop = {.end = 100, .body = fail_then_end_at_5, .action = actions[i]};
        loop.options = (weir_for_options){.limit = 1, .keep_going = true, .token = make_token()};
        CHECK_EQ(run_probe(&loop), FAILURE);
        CHECK_EQ(loop.result.failures, 5);
        CHECK_EQ(count_of(&loop.started), 6);
        weir_token_destroy(loop.options.token);
    }
}

LOOP_TEST(failures, a_range_fails_at_its_first_index)
{
    probe loop = {.end = 1000, .range_body = act_in_range_of_550, .options.max_grain = 100};
    loop.action = FAILURE;
    CHECK_EQ(run_probe(&loop), FAILURE);
    CHECK_EQ(loop.result.failed_index, count_of(&loop.count));
}
