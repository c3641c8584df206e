/* observe.c: logs what bodies do, and prints it in the words that the C# program uses. */
#include "observe.h"

#include <inttypes.h>
#include <string.h>

counter bodies_started, bodies_ended, failures_reported;
gauge bodies;
static counter order[16], reported[16];

void meet(counter *arrived, int parties)
{
    count_up(arrived);
    hold_until_count(arrived, parties);
}

int act(const char *action)
{
    if (strcmp(action, "break") == 0)
        return WEIR_BREAK;
    if (strcmp(action, "stop") == 0)
        return WEIR_STOP;
    if (strcmp(action, "fail") == 0)
        return FAILURE_STATUS;
    if (strcmp(action, "claim_cancelled") == 0)
        return -ECANCELED;
    CHECK_STR(action, "cancel");
    weir_token_cancel(token);
    return 0;
}

weir_for_options limited(int limit)
{
    return (weir_for_options){.limit = limit, .token = token};
}

void enter(int64_t index)
{
    int position = count_up(&bodies_started) - 1;
    if (position < LENGTH_OF(order))
        order[position] = (int)index;
    gauge_enter(&bodies);
}

void leave(void)
{
    gauge_leave(&bodies);
    count_up(&bodies_ended);
}

void leave_after_peak(int peak)
{
    hold_until_count(&bodies.peak, peak);
    hold_for(LINGER);
    leave();
}

void report_member_failure(void *member_arg, int status, void *arg)
{
    (void)member_arg, (void)arg;
    CHECK(failures_reported < LENGTH_OF(reported));
    reported[count_up(&failures_reported) - 1] = status;
}

void report_index_failure(int64_t index, int status, void *arg)
{
    (void)index;
    report_member_failure(NULL, status, arg);
}

void note(const char *key, int64_t value)
{
    printf("%s=%" PRId64 "\n", key, value);
}

void note_flag(const char *key, bool value)
{
    printf("%s=%s\n", key, value ? "yes" : "no");
}

void note_list(const char *key, const counter *values, int count)
{
    printf("%s=", key);
    for (int i = 0; i < count; i++)
        printf("%s%d", i ? "," : "", count_of(&values[i]));
    putchar('\n');
}

void note_order(void)
{
    CHECK_LE(count_of(&bodies_started), LENGTH_OF(order));
    note_list("order", order, bodies_started);
}

void note_reported(void)
{
    note_list("reported", reported, failures_reported);
}

void note_pair(const char *key, int position)
{
    CHECK(position + 1 < LENGTH_OF(order));
    int first = order[position], second = order[position + 1];
    printf("%s=%d+%d\n", key, first < second ? first : second, first < second ? second : first);
}

void note_outcome(const char *key, int status, const weir_for_result *result)
{
    if (status == -EINVAL)
        printf("%s=refused\n", key);
    else if (status == -ECANCELED)
        printf("%s=%s\n", key, result->failures ? "failed:cancellation" : "cancelled");
    else if (status != 0)
        printf("%s=failed:%d\n", key, status);
    else if (result->completed)
        printf("%s=completed\n", key);
    else if (result->broke)
        printf("%s=broke:%" PRId64 "\n", key, result->lowest_break);
    else
        printf("%s=stopped\n", key);
}

void note_loop(int64_t begin, int64_t end, index_body *body, weir_for_options options)
{
    weir_for_result result = {0};
    options.pool = pool;
    options.result = &result;
    int status = weir_for(begin, end, body, NULL, &options);
    note_outcome("loop", status, &result);
}

static index_body *member_body;

static int run_member(void *index)
{
    return member_body((intptr_t)index, NULL);
}

void note_group(int count, index_body *body, weir_group_options options)
{
    options.pool = pool;
    options.token = token;
    member_body = body;
    weir_group *group = make_group(options);
    int refusal = 0;
    for (intptr_t index = 0; index < count && !refusal; index++)
        refusal = weir_group_spawn(group, run_member, (void *)index);
    int status = weir_group_destroy(group);
    note_outcome("loop", status ? status : refusal, &(weir_for_result){.completed = true});
}
