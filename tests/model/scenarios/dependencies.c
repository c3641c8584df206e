/* dependencies.c: a task starts once, after its predecessors, and sees what they did. They may end,
 * fail or be cancelled while it is being linked. The data is plain, so a missing order is a race.
 */
#include "scenario.h"

enum { FAILURE = 5 };

static int data[2];
static struct meter started, ended;

static int write_datum(void *datum)
{
    ++*(int *)datum;
    return 0;
}

static int read_both(void *unused)
{
    (void)unused;
    REQUIRE(data[0] == 1 && data[1] == 1);
    (void)meter_add(&ended, 1);
    return 0;
}

static void count_discard(void *unused)
{
    (void)unused;
    (void)meter_add(&ended, 1);
}

static weir_group *group_of(weir_pool *pool)
{
    weir_group *group;
    REQUIRE(weir_group_create(&group, &(weir_group_options){.pool = pool}) == 0);
    return group;
}

static void submit_user(weir_group *group, weir_fn *fn, int *datum)
{
    weir_use writes = {datum, true}, reads[] = {{&data[0], false}, {&data[1], false}};
    weir_task_spec spec = {.fn = fn,
                           .arg = datum,
                           .discard = count_discard,
                           .group = group,
                           .uses = datum ? &writes : reads,
                           .use_count = datum ? 1 : 2};
    REQUIRE(weir_submit(&spec, NULL) == 0);
}

SCENARIO(dependencies_by_use_order_readers_and_writers, 1000)
{
    weir_pool *pool = pool_of(2, 0);
    weir_group *group = group_of(pool);
    submit_user(group, write_datum, &data[0]);
    submit_user(group, write_datum, &data[1]);
    submit_user(group, read_both, NULL);
    submit_user(group, write_datum, &data[0]);
    REQUIRE(weir_group_destroy(group) == 0 && data[0] == 2 && meter_read(&ended) == 1);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int write_and_fail(void *datum)
{
    return write_datum(datum) | FAILURE;
}

SCENARIO(dependencies_by_handle_pass_on_an_end_or_a_failure, 1000)
{
    bool fails = model_choose(2);
    weir_task *before[2], *last;
    weir_task_spec spec = {.fn = read_both,
                           .discard = count_discard,
                           .pool = pool_of(2, 0),
                           .after = before,
                           .after_count = 2};
    REQUIRE(weir_spawn(spec.pool, write_datum, &data[0], &before[0]) == 0);
    REQUIRE(weir_spawn(spec.pool, fails ? write_and_fail : write_datum, &data[1], &before[1]) == 0);
    REQUIRE(weir_submit(&spec, &last) == 0);
    REQUIRE(weir_join(last) == (fails ? -ECANCELED : 0) && meter_read(&ended) == 1);
    REQUIRE(weir_join(before[0]) == 0 && weir_join(before[1]) == (fails ? FAILURE : 0));
    REQUIRE(weir_pool_destroy(spec.pool) == 0);
}

static int end_once_started(void *unused)
{
    (void)unused;
    meter_await(&started, 1);
    return write_datum(&data[0]) | write_datum(&data[1]);
}

/* The cancellation races with the predecessor's end, and only one of them may queue the task. */
SCENARIO(dependencies_give_a_cancelled_task_one_end, 1000)
{
    weir_task *before, *held;
    weir_task_spec spec = {.fn = read_both,
                           .discard = count_discard,
                           .pool = pool_of(2, 0),
                           .after = &before,
                           .after_count = 1};
    REQUIRE(weir_spawn(spec.pool, end_once_started, NULL, &before) == 0);
    REQUIRE(weir_submit(&spec, &held) == 0);
    (void)meter_add(&started, 1);
    weir_task_cancel(held);
    int status = weir_join(held);
    REQUIRE((status == 0 || status == -ECANCELED) && weir_join(before) == 0);
    REQUIRE(weir_pool_destroy(spec.pool) == 0 && meter_read(&ended) == 1);
}
