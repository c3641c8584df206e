/* collections.c: a loop over an array, for ForEach, and a keep_going group, for Invoke. */
#include "observe.h"

static int items[10000];

static void loop_over_items(int64_t count, index_body *body, weir_for_options options)
{
    CHECK_LE(count, LENGTH_OF(items));
    for (int i = 0; i < count; i++)
        items[i] = i * 37 % 1009;
    note_loop(0, count, body, options);
}

static int64_t lane_sums[8], total;

static int start_sum(int lane, void *arg, void **sum)
{
    (void)arg;
    CHECK(lane < LENGTH_OF(lane_sums));
    *sum = &lane_sums[lane];
    return 0;
}

static int add_item(int64_t index, void *sum)
{
    *(int64_t *)sum += items[index];
    return 0;
}

static void add_sum(void *sum, void *arg)
{
    (void)arg;
    total += *(int64_t *)sum;
}

SCENARIO(each_sum)
{
    loop_over_items(number_argument(0), add_item,
                    (weir_for_options){.local_init = start_sum, .local_finish = add_sum});
    note("sum", total);
}

static int act_on_match(int64_t index, void *arg)
{
    (void)arg;
    return items[index] == 500 ? act(argument(0)) : 0;
}

/* One item in every 1,009 matches. */
SCENARIO(each_find)
{
    loop_over_items(number_argument(1), act_on_match, limited(4));
}

static void invoke(int count, int limit, index_body *action)
{
    note_group(count, action,
               (weir_group_options){
                   .limit = limit, .keep_going = true, .on_failure = report_member_failure});
}

static int hold_until_three(int64_t position, void *arg)
{
    (void)arg;
    enter(position);
    leave_after_peak(3);
    return 0;
}

SCENARIO(invoke)
{
    invoke((int)number_argument(0), 3, hold_until_three);
    note("peak", bodies.peak);
    note("ended", bodies_ended);
}

static int fail_every_third(int64_t position, void *arg)
{
    (void)arg;
    enter(position);
    return position % 3 == 1 ? 10 + (int)position : 0;
}

SCENARIO(invoke_failures)
{
    invoke(10, 1, fail_every_third);
    note_reported();
    note_order();
}

static int cancel_when_due(void)
{
    return bodies_started == number_argument(0) ? act("cancel") : 0;
}

static int count_then_cancel(int64_t position, void *arg)
{
    (void)arg;
    enter(position);
    return cancel_when_due();
}

SCENARIO(invoke_cancelled)
{
    cancel_when_due();
    invoke(10, 1, count_then_cancel);
    note("actions", bodies_started);
}
