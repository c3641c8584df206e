/* waiting.c: bodies that wait, on two workers: in weir_for (the form "loop", for ForAsync) and in
 * a limited group ("group", for ForEachAsync). */
#include "observe.h"

#include <string.h>

static int wanted_peak = 1;

static int wait_for_peak(int64_t index, void *arg)
{
    (void)arg;
    enter(index);
    await_count(&bodies.peak, wanted_peak);
    int status = weir_sleep(LINGER);
    leave();
    return status;
}

static void run_waiting(const char *form, int count, int limit, index_body *body)
{
    use_two_workers();
    wanted_peak = limit;
    if (strcmp(form, "loop") == 0)
        note_loop(0, count, body, limited(limit));
    else
        note_group(count, body, (weir_group_options){.limit = limit});
}

SCENARIO(async_body)
{
    run_waiting("loop", 100, 2, wait_for_peak);
    note("peak", bodies.peak);
    note("ended", bodies_ended);
}

static int wait_then_fail_at_50(int64_t index, void *arg)
{
    (void)arg;
    int status = weir_sleep(WEIR_MS(1));
    return index == 50 ? act("fail") : status;
}

SCENARIO(async_body_fails)
{
    run_waiting("loop", 100, 2, wait_then_fail_at_50);
}

SCENARIO(waiting_limit)
{
    run_waiting(argument(0), 200, 50, wait_for_peak);
    note("peak", bodies.peak);
    note("ended", bodies_ended);
}

SCENARIO(waiting_order)
{
    run_waiting(argument(0), 10, 1, wait_for_peak);
    note("peak", bodies.peak);
    note_order();
}

SCENARIO(waiting_first)
{
    run_waiting(argument(0), 10, 2, wait_for_peak);
    note_pair("first", 0);
}

SCENARIO(waiting_cancelled)
{
    weir_token_cancel(token);
    run_waiting(argument(0), 10, 2, wait_for_peak);
    note("bodies", bodies_started);
}

static counter interrupted, cleaned_up;

static int clean_up(void *arg)
{
    (void)arg;
    cleaned_up += weir_sleep(LINGER) == 0;
    return 0;
}

/* Index 0 takes the action while three other bodies wait for ever. */
static int act_or_wait(int64_t index, void *arg)
{
    enter(index);
    if (index == 0) {
        await_count(&bodies_started, 4);
        return act(argument(1));
    }
    int status = weir_sleep(WEIR_FOREVER);
    interrupted += status == -ECANCELED;
    CHECK_EQ(weir_shield(clean_up, arg), 0);
    return status;
}

static int do_nothing(int64_t index, void *arg)
{
    (void)index;
    return succeed(arg);
}

static bool token_is_cancelled(void)
{
    weir_for_options options = {.pool = pool, .token = token};
    return weir_for(0, 1, do_nothing, NULL, &options) == -ECANCELED;
}

SCENARIO(waiting_ends)
{
    run_waiting(argument(0), 100, 4, act_or_wait);
    note("bodies", bodies_started);
    note("interrupted", interrupted);
    note("cleaned_up", cleaned_up);
    note_flag("token_cancelled", token_is_cancelled());
}

static int fail_or_cancel_later(int64_t index, void *arg)
{
    (void)wait_for_peak(index, arg);
    while (index != 0 && !weir_cancelled())
        await_briefly();
    return act(index == 0 ? "fail" : "cancel");
}

SCENARIO(failure_then_cancel)
{
    run_waiting(argument(0), 2, 2, fail_or_cancel_later);
}
