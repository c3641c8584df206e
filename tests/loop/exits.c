/* exits.c: Break, Stop and weir_for_should_exit. */
#include "probe.h"

static void check_broke_at(const probe *loop, int64_t index)
{
    CHECK(loop->result.broke);
    CHECK_EQ(loop->result.lowest_break, index);
    check_visited(loop, loop->begin, index + 1);
}

static void check_stopped(const probe *loop)
{
    CHECK(!loop->result.completed);
    CHECK(!loop->result.broke);
}

static int break_at_5_then_3(probe *loop, int64_t index)
{
    (void)loop;
    if (index == 0 || index == 3)
        await_should_exit(9);
    return index == 3 || index == 5 ? WEIR_BREAK : 0;
}

static int break_at_3_then_5(probe *loop, int64_t index)
{
    (void)loop;
    if (index == 5)
        await_should_exit(index);
    return index == 3 || index == 5 ? WEIR_BREAK : 0;
}

LOOP_TEST(exits, the_lowest_break_wins_in_either_order)
{
    for (int high_first = 0; high_first < 2; high_first++) {
        probe loop = {0};
        CHECK_EQ(run_two_lanes(&loop, high_first ? break_at_5_then_3 : break_at_3_then_5), 0);
        check_broke_at(&loop, 3);
    }
}

static int break_from_context(probe *loop, int64_t index)
{
    return index >= *(int64_t *)loop->context ? WEIR_BREAK : 0;
}

LOOP_TEST(exits, a_break_ends_an_endless_loop_at_any_index)
{
    const int64_t cases[][2] = {{INT64_MIN, 0}, {INT64_MIN, 500}, {-1000, 999}, {-1000, 1000}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        int64_t first_break = cases[i][0] + cases[i][1];
        probe loop = {.begin = cases[i][0], .end = INT64_MAX, .body = break_from_context};
        loop.context = &first_break;
        CHECK_EQ(run_probe(&loop), 0);
        check_broke_at(&loop, first_break);
    }
}

LOOP_TEST(exits, a_range_breaks_at_its_first_index)
{
    probe loop = {.end = 1000, .range_body = act_in_range_of_550, .options.max_grain = 100};
    loop.action = WEIR_BREAK;
    CHECK_EQ(run_probe(&loop), 0);
    check_broke_at(&loop, count_of(&loop.count));
}

LOOP_TEST(exits, at_the_last_index_the_loop_is_not_completed)
{
    probe broken = {.begin = INT64_MAX - 10, .end = INT64_MAX, .body = act_at_last};
    broken.action = WEIR_BREAK;
    CHECK_EQ(run_probe(&broken), 0);
    check_broke_at(&broken, INT64_MAX - 1);

    probe stopped = {.end = 10, .body = act_at_last, .action = WEIR_STOP, .options.limit = 1};
    CHECK_EQ(run_probe(&stopped), 0);
    check_stopped(&stopped);
    check_visited(&stopped, 0, 10);
}

static int count_late_bodies(probe *loop, int64_t index)
{
    if (weir_for_should_exit(index))
        count_up(&loop->count);
    return count_up(&loop->met) == 5000 ? loop->action : 0;
}

LOOP_TEST(exits, each_other_lane_starts_at_most_one_more_body)
{
    const int actions[] = {WEIR_STOP, FAILURE};
    for (int i = 0; i < LENGTH_OF(actions); i++) {
        probe loop = {.end = INT64_MAX, .body = count_late_bodies, .action = actions[i]};
        CHECK_EQ(run_probe(&loop), actions[i] == FAILURE ? FAILURE : 0);
        check_stopped(&loop);
        CHECK_LE(count_of(&loop.count), weir_pool_workers(NULL) - 1);
    }
}

LOOP_TEST(exits, stop_wins_over_break_in_either_order)
{
    for (int break_first = 0; break_first < 2; break_first++) {
        probe loop = {.action = break_first ? WEIR_BREAK : WEIR_STOP};
        loop.second_action = break_first ? WEIR_STOP : WEIR_BREAK;
        CHECK_EQ(run_two_lanes(&loop, act_in_turn), 0);
        check_stopped(&loop);
    }
}

static int check_needed(probe *inner, int64_t index)
{
    (void)inner;
    CHECK(!weir_for_should_exit(index));
    return 0;
}

static int carry_on_afterwards(probe *loop, int64_t index)
{
    int status = act_in_turn(loop, index);
    if (index == 5) {
        CHECK(!weir_cancelled());
        CHECK_EQ(weir_sleep(LINGER), 0);
        check_completes(&(probe){.end = 100, .body = check_needed});
        CHECK(weir_for_should_exit(index));
        count_up(&loop->count);
    }
    return status;
}

LOOP_TEST(exits, running_bodies_and_their_inner_loops_are_left_alone)
{
    for (int stop = 0; stop < 2; stop++) {
        probe loop = {.action = stop ? WEIR_STOP : WEIR_BREAK};
        CHECK_EQ(run_two_lanes(&loop, carry_on_afterwards), 0);
        CHECK_EQ(count_of(&loop.count), 1);
    }
}

static int end_an_inner_loop(probe *loop, int64_t index)
{
    probe inner = {.end = 3, .body = act_at_last, .action = loop->action};
    CHECK_EQ(run_probe(&inner), loop->action == FAILURE ? FAILURE : 0);
    CHECK(!weir_for_should_exit(index));
    CHECK(!weir_cancelled());
    return 0;
}

LOOP_TEST(exits, an_inner_loops_end_does_not_reach_the_outer)
{
    const int actions[] = {WEIR_BREAK, WEIR_STOP, FAILURE};
    for (int i = 0; i < LENGTH_OF(actions); i++)
        check_completes(&(probe){.end = 6, .body = end_an_inner_loop, .action = actions[i]});
}

static int ask_before_action(probe *loop, int64_t index)
{
    if (index == 5) {
        CHECK(!weir_for_should_exit(index));
        open_latch(&loop->count);
    }
    await_open(&loop->count);
    return act_in_turn(loop, index);
}

LOOP_TEST(should_exit, turns_true_for_each_cause)
{
    const int outcomes[][2] = {
        {WEIR_BREAK, 0}, {WEIR_STOP, 0}, {FAILURE, FAILURE}, {CANCEL, -ECANCELED}};
    for (int i = 0; i < LENGTH_OF(outcomes); i++)
        CHECK_EQ(run_two_lanes(&(probe){.action = outcomes[i][0]}, ask_before_action),
                 outcomes[i][1]);
}

static int ask_below_break(probe *loop, int64_t index)
{
    (void)loop;
    if (index == 0) {
        await_should_exit(6);
        CHECK(!weir_for_should_exit(0));
        CHECK(!weir_for_should_exit(4));
    }
    return index == 5 ? WEIR_BREAK : 0;
}

LOOP_TEST(should_exit, stays_false_below_a_break)
{
    probe loop = {0};
    CHECK_EQ(run_two_lanes(&loop, ask_below_break), 0);
    check_broke_at(&loop, 5);
}

TEST(should_exit, is_false_outside_a_loop)
{
    CHECK(!weir_for_should_exit(0));
    CHECK_EQ(run_two_lanes(&(probe){.action = WEIR_STOP}, act_in_turn), 0);
    CHECK(!weir_for_should_exit(0));
}

static latch neighbour_stopped;

static int stay_needed(probe *loop, int64_t index)
{
    open_latch(loop->context);
    do {
        await_briefly();
        CHECK(!weir_for_should_exit(index));
    } while (!is_open(&neighbour_stopped));
    return 0;
}

static int run_neighbour(void *started)
{
    check_completes(&(probe){.end = 1, .body = stay_needed, .context = started});
    return 0;
}

static int run_stopping_loop(void *unused)
{
    (void)unused;
    return run_two_lanes(&(probe){.action = WEIR_STOP}, carry_on_afterwards);
}

POOL_TEST(should_exit, follows_its_own_loop_when_two_share_a_thread)
{
    weir_pool *pool = make_pool(workers);
    latch started = 0;
    weir_task *neighbour = spawn(pool, run_neighbour, &started);
    hold_until_open(&started);
    CHECK_EQ(run_as_task(pool, run_stopping_loop, NULL), 0);
    open_latch(&neighbour_stopped);
    CHECK_EQ(weir_join(neighbour), 0);
    destroy_pool(pool);
}
