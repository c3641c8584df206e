/* exits.c: weir_for: loops that end early, by Break, Stop, failure or cancellation. */
#include "observe.h"

static counter met, visits[10];
static int (*lane_body)(int64_t index);

static int meet_then_run(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    count_up(&visits[index]);
    meet(&met, 2);
    return lane_body(index);
}

/* Runs 0..10 on two lanes, whose first bodies, 0 and 5, meet before they go on. */
static void two_lanes(int (*body)(int64_t index))
{
    lane_body = body;
    note_loop(0, 10, meet_then_run, with_locals(2));
}

static const char *interruption;
static weir_fn *after_interruption;

static int act_or_follow(int64_t index)
{
    if (index == 0)
        return act(interruption);
    if (index != 5)
        return 0;
    HOLD_UNTIL(weir_for_should_exit(index));
    return after_interruption(NULL);
}

void interrupt(const char *action, weir_fn *afterwards)
{
    interruption = action;
    after_interruption = afterwards;
    two_lanes(act_or_follow);
}

static void hold_until_any_break(void)
{
    HOLD_UNTIL(weir_for_should_exit(9));
}

static int break_at_5_then_3(int64_t index)
{
    if (index == 0 || index == 3)
        hold_until_any_break();
    return index == 3 || index == 5 ? WEIR_BREAK : 0;
}

SCENARIO(break_high_first)
{
    two_lanes(break_at_5_then_3);
    note_list("visits_to_3", visits, 4);
}

static int break_at_3_then_5(int64_t index)
{
    if (index == 5)
        HOLD_UNTIL(weir_for_should_exit(index));
    return index == 3 || index == 5 ? WEIR_BREAK : 0;
}

SCENARIO(break_low_first)
{
    two_lanes(break_at_3_then_5);
    note_list("visits_to_3", visits, 4);
}

static int ask_below_break(int64_t index)
{
    if (index == 0) {
        hold_until_any_break();
        note_flag("0_should_exit", weir_for_should_exit(index));
    }
    return index == 5 ? WEIR_BREAK : 0;
}

SCENARIO(break_above)
{
    two_lanes(ask_below_break);
    note_list("visits_to_5", visits, 6);
}

/* Indices 1 to 4 last until the token is cancelled, so two lanes cannot run them all. */
static int cancel_below_break(int64_t index)
{
    if (index == 5)
        return WEIR_BREAK;
    if (index == 0) {
        hold_until_any_break();
        return act("cancel");
    }
    HOLD_UNTIL(weir_for_should_exit(index));
    return 0;
}

SCENARIO(break_cut_short)
{
    two_lanes(cancel_below_break);
}

static int act_at_9(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    return index == 9 ? act(argument(0)) : 0;
}

SCENARIO(last)
{
    note_loop(0, 10, act_at_9, limited(1));
    note("bodies", bodies_started);
}

SCENARIO(stop)
{
    interrupt("stop", succeed);
    note_flag("at_most_one_more", bodies_started <= 3);
}

static int run_inner_loop(void *arg)
{
    (void)arg;
    counter ran = 0;
    weir_for_result result = {0};
    int status = weir_for(0, 100, count_index, &ran, &(weir_for_options){.result = &result});
    note_outcome("inner", status, &result);
    note("inner_bodies", ran);
    return 0;
}

SCENARIO(inner)
{
    interrupt(argument(0), run_inner_loop);
}

static latch asked;

static int ask_around_action(int64_t index)
{
    if (index == 5) {
        note_flag("before", weir_for_should_exit(index));
        open_latch(&asked);
        HOLD_AT_MOST(5 * PATIENCE, weir_for_should_exit(index));
        note_flag("after", weir_for_should_exit(index));
    }
    if (index != 0)
        return 0;
    hold_until_open(&asked);
    return act(argument(0));
}

SCENARIO(should_exit)
{
    two_lanes(ask_around_action);
}

static int take_second_action(void *arg)
{
    (void)arg;
    return act(argument(1));
}

SCENARIO(sequence)
{
    interrupt(argument(0), take_second_action);
}

static int linger(void *arg)
{
    (void)arg;
    hold_for(LINGER);
    leave();
    return 0;
}

SCENARIO(drain)
{
    interrupt(argument(0), linger);
    note_flag("running_body_ended", bodies_ended == 1);
    note("bodies", bodies_started);
}

/* Indices 2, 0 and 1 fail in turn, each once the loop has dealt with the one before. */
static int fail_in_turn(int64_t index, void *arg)
{
    (void)arg;
    meet(&met, 3);
    hold_until_count(&failures_reported, (int)(index + 1) % 3);
    return 10 + (int)index;
}

SCENARIO(failure_order)
{
    note_loop(0, 3, fail_in_turn,
              (weir_for_options){.limit = 3, .on_failure = report_index_failure});
    note_reported();
}
