/* ranges.c: weir_for: which indices run, where, and how many at a time. */
#include "observe.h"

#include <inttypes.h>

static counter met, ran, ran_on_caller;

static int count_body(int64_t index, void *arg)
{
    (void)index, (void)arg;
    if (on_caller())
        count_up(&ran_on_caller);
    count_up(&ran);
    return 0;
}

SCENARIO(empty)
{
    weir_token_cancel(token);
    note_loop(number_argument(0), number_argument(1), count_body, with_locals(2));
    note("bodies", ran);
    note("inits", inits);
}

static counter visits[10];

static int visit(int64_t index, void *arg)
{
    (void)arg;
    uint64_t offset = (uint64_t)index - (uint64_t)number_argument(0);
    CHECK(offset < 10);
    count_up(&visits[offset]);
    return 0;
}

SCENARIO(bounds)
{
    note_loop(number_argument(0), number_argument(0) + 10, visit, (weir_for_options){0});
    note_list("visits", visits, 10);
}

static counter at_start, near_middle;

static int place_and_stop(int64_t index, void *arg)
{
    (void)arg;
    at_start += index == INT64_MIN;
    near_middle += index > -1000 && index < 1000; /* each side rounds its cuts in its own way */
    meet(&met, 2);
    return WEIR_STOP;
}

SCENARIO(full_range)
{
    note_loop(INT64_MIN, INT64_MAX, place_and_stop, limited(2));
    note("at_start", at_start);
    note("near_middle", near_middle);
}

static _Atomic uint64_t width, cubes;

/* Over ranges that tile, end^3 - begin^3 adds up to the same, wherever the cuts fall. */
static int measure_tile(int64_t signed_begin, int64_t signed_end, void *arg)
{
    (void)arg;
    uint64_t begin = (uint64_t)signed_begin, end = (uint64_t)signed_end;
    width += end - begin;
    cubes += end * end * end - begin * begin * begin;
    return 0;
}

SCENARIO(tiles)
{
    weir_for_result result = {0};
    weir_for_options options = {.pool = pool, .result = &result};
    int status = weir_for_range(INT64_MIN, INT64_MAX, measure_tile, NULL, &options);
    note_outcome("loop", status, &result);
    printf("width=%" PRIx64 "\ncubes=%" PRIx64 "\n", atomic_load(&width), atomic_load(&cubes));
}

static int log_body(int64_t index, void *arg)
{
    enter(index);
    return count_body(index, arg);
}

SCENARIO(serial)
{
    note_loop(0, 10, log_body, limited(1));
    note_order();
    note("on_caller", ran_on_caller);
}

static int wait_for_partner(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    hold_until_count(&met, (count_up(&met) + 1) / 2 * 2);
    hold_for(LINGER);
    leave();
    return 0;
}

SCENARIO(rounds)
{
    note_loop(0, 10, wait_for_partner, limited(2));
    note("peak", bodies.peak);
    for (int position = 0; position < bodies_started; position += 2)
        note_pair("round", position);
}

static int count_and_meet(int64_t index, void *arg)
{
    meet(&met, 2);
    return count_body(index, arg);
}

SCENARIO(caller)
{
    note_loop(0, 2, count_and_meet, limited(2));
    note("on_caller", ran_on_caller);
}

static int hold_until_six(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    leave_after_peak(6);
    return 0;
}

static int run_three_at_a_time(int64_t index, void *arg)
{
    (void)index;
    return weir_for(0, 6, hold_until_six, arg, &(weir_for_options){.limit = 3});
}

SCENARIO(nested_limits)
{
    note_loop(0, 4, run_three_at_a_time, limited(2));
    note("peak", bodies.peak);
    note("bodies", bodies_ended);
}

static int third_level(int64_t index, void *arg)
{
    (void)index;
    return weir_for(0, 8, count_body, arg, NULL);
}

static int second_level(int64_t index, void *arg)
{
    (void)index;
    return weir_for(0, 8, third_level, arg, NULL);
}

static int first_level(void *arg)
{
    (void)arg;
    note_loop(0, 8, second_level, (weir_for_options){0});
    return 0;
}

SCENARIO(nested_deep)
{
    use_two_workers();
    CHECK_EQ(run_as_task(pool, first_level, NULL), 0);
    note("bodies", ran);
}

SCENARIO(limit)
{
    note_loop(0, 10, count_body, limited((int)number_argument(0)));
}

static latch slow_started, lane_left;

static void leave_lane(void *local, void *arg)
{
    (void)local, (void)arg;
    open_latch(&lane_left);
}

/* Index 3 lasts until the other lane has found nothing more to do. */
static int be_slow_once(int64_t index, void *arg)
{
    if (index == 0 || index == 500)
        meet(&met, 2);
    if (index == 500)
        hold_until_open(&slow_started);
    if (index == 3) {
        open_latch(&slow_started);
        hold_until_open(&lane_left);
        note("held_back", 999 - ran);
    }
    return count_body(index, arg);
}

SCENARIO(slow_index)
{
    weir_for_options options = with_locals(2);
    options.local_finish = leave_lane;
    note_loop(0, 1000, be_slow_once, options);
}

static weir_time deadline;

static int sleep_until_eight(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    while (bodies.peak < 8 && weir_now() < deadline)
        await_briefly();
    leave();
    return 0;
}

SCENARIO(sleepers)
{
    use_two_workers();
    deadline = weir_now() + PATIENCE;
    note_loop(0, 8, sleep_until_eight, limited(8));
    note_flag("all_8_in_a_second", bodies.peak == 8);
}

static counter blocked;
static latch returned;

static int block_worker(void *arg)
{
    (void)arg;
    count_up(&blocked);
    hold_until_count(&ran, 100);
    HOLD_AT_MOST(PATIENCE, is_open(&returned));
    blocked--;
    return 0;
}

/* Both workers block until the loop returns, or for a second after its last body. */
SCENARIO(blocked_pool)
{
    use_two_workers();
    weir_group *blockers = make_group((weir_group_options){.pool = pool});
    spawn_members(blockers, 2, block_worker, NULL);
    hold_until_count(&blocked, 2);
    note_loop(0, 100, count_body, (weir_for_options){0});
    note("on_caller", ran_on_caller);
    note_flag("returned_while_blocked", blocked == 2);
    open_latch(&returned);
    CHECK_EQ(weir_group_destroy(blockers), 0);
}
