/* lanes.c: weir_lane names the innermost lane, which no other body has at the time. */
#include "probe.h"

enum { LANES = 5 };

static int hold_lane(int64_t index, void *holders)
{
    int lane = weir_lane();
    CHECK(0 <= lane && lane < LANES);
    counter *holder = (counter *)holders + lane;
    CHECK_EQ(count_up(holder), 1);
    if (index % 8 == 0)
        await_briefly();
    CHECK_EQ(weir_lane(), lane);
    *holder = 0;
    return 0;
}

static int use_lanes(int64_t index, void *unused)
{
    (void)index, (void)unused;
    counter holders[LANES] = {0};
    int lane = weir_lane();
    CHECK_EQ(weir_for(0, 64, hold_lane, holders, &(weir_for_options){.limit = LANES}), 0);
    CHECK_EQ(weir_lane(), lane);
    return 0;
}

LOOP_TEST(lanes, no_two_bodies_share_a_lane_even_when_loops_nest)
{
    CHECK_EQ(weir_for(0, 3, use_lanes, NULL, &(weir_for_options){.limit = 3}), 0);
}

static int expect_lane(void *lane)
{
    CHECK_EQ(weir_lane(), *(const int *)lane);
    return 0;
}

static int start_other_work(probe *loop, int64_t index)
{
    (void)index;
    int lane = weir_lane(), none = -1;
    meet(loop, 2);
    CHECK_EQ(weir_both(sleep_briefly, NULL, expect_lane, &lane), 0);
    return run_as_task(NULL, expect_lane, &none);
}

LOOP_TEST(lanes, a_fork_has_the_lane_of_its_body_and_a_task_has_none)
{
    check_completes(&(probe){.end = 2, .body = start_other_work, .options.limit = 2});
}

static int expect_own_lane(int lane, void *callers_lane, void **local)
{
    *local = callers_lane;
    return expect_lane(&lane);
}

static void expect_callers_lane(void *local, void *callers_lane)
{
    (void)local;
    (void)expect_lane(callers_lane);
}

static int pause_at_index(int64_t index, void *unused)
{
    (void)index;
    return sleep_briefly(unused);
}

LOOP_TEST(lanes, local_init_is_in_its_lane_and_local_finish_in_the_callers)
{
    int lane = weir_lane();
    weir_for_options options = {
        .limit = 3, .local_init = expect_own_lane, .local_finish = expect_callers_lane};
    CHECK_EQ(weir_for(0, 6, pause_at_index, &lane, &options), 0);
}

TEST(lanes, there_is_none_outside_a_loop)
{
    CHECK_EQ(weir_lane(), -1);
}
