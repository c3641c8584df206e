/* limiter.c: a limited group keeps its limit and its order, and strands no member and no spawner.
 */
#include "scenario.h"

static weir_group *group;
static struct meter running, ended;
static int limit, turns; /* plain: under a limit of 1, each member sees what the last did */

static weir_pool *start_group(int most, int backlog)
{
    weir_group_options options = {.pool = pool_of(2, 0), .limit = limit = most, .backlog = backlog};
    REQUIRE(weir_group_create(&group, &options) == 0);
    return options.pool;
}

static int take_turn(void *number)
{
    REQUIRE(meter_add(&running, 1) <= limit);
    if (limit == 1)
        REQUIRE(++turns == (intptr_t)number || !number);
    model_step();
    (void)meter_add(&running, -1);
    (void)meter_add(&ended, 1);
    return 0;
}

SCENARIO(limiter_starts_members_in_order, 2000)
{
    weir_pool *pool = start_group(1, (int)model_choose(3) - 1);
    /* A member of low priority has no follower. */
    weir_task_spec spec = {.fn = take_turn, .group = group};
    spec.priority = model_choose(2) ? WEIR_LOW : WEIR_NORMAL;
    for (intptr_t number = 1; number <= 3; number++) {
        spec.arg = (void *)number;
        REQUIRE(weir_submit(&spec, NULL) == 0);
    }
    /* A wait for the group could run them all on this thread. */
    meter_await(&ended, (int)model_choose(2) * 3);
    REQUIRE(weir_group_destroy(group) == 0 && turns == 3);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static void *spawn_two(void *unused)
{
    for (int member = 0; member < 2; member++)
        REQUIRE(weir_group_spawn(group, take_turn, NULL) == 0);
    return unused;
}

SCENARIO(limiter_keeps_its_limit_among_spawners, 1000)
{
    weir_pool *pool = start_group(1 + (int)model_choose(2), model_choose(2) ? 1 : WEIR_NONE);
    IN_PARALLEL(spawn_two, spawn_two);
    REQUIRE(weir_group_destroy(group) == 0 && meter_read(&ended) == 4);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int outlast_two_others(void *unused)
{
    meter_await(&ended, 2);
    return take_turn(unused);
}

static int use_the_other_place(void *unused)
{
    turns++;
    return take_turn(unused);
}

/* The first member may end just as the second takes the last place. */
SCENARIO(limiter_fills_a_place_as_it_falls_free, 3000)
{
    weir_pool *pool = start_group(2, 0);
    weir_task_spec spec = {.group = group, .priority = model_choose(2) ? WEIR_LOW : WEIR_NORMAL};
    for (int member = 0; member < 3; member++) {
        spec.fn = member == 1 ? outlast_two_others : use_the_other_place;
        REQUIRE(weir_submit(&spec, NULL) == 0);
    }
    REQUIRE(weir_group_destroy(group) == 0 && weir_pool_destroy(pool) == 0);
}

static struct meter begun, gate;

/* Its plain write must be seen by whoever waits for the group. */
static int end_together(void *cell)
{
    (void)meter_add(&begun, 1);
    meter_await(&gate, 1);
    ++*(int *)cell;
    return 0;
}

static int take_turn_once(void *cell)
{
    REQUIRE(++*(int *)cell == 1);
    return take_turn(NULL);
}

/* Two members end at once, so one follower may be answered by the other. */
SCENARIO(limiter_answers_each_follower_once, 3000)
{
    static int cells[5];
    weir_pool *pool = start_group(2, 0);
    for (int member = 0; member < 5; member++)
        REQUIRE(weir_group_spawn(group, member < 2 ? end_together : take_turn_once,
                                 &cells[member]) == 0);
    meter_await(&begun, 2);
    if (model_choose(2))
        REQUIRE(weir_group_set_limit(group, limit = 1) == 0);
    (void)meter_add(&gate, 1);
    meter_await(&ended, 3);
    REQUIRE(weir_group_spawn(group, take_turn, NULL) == 0);
    REQUIRE(weir_group_destroy(group) == 0 && meter_read(&ended) == 4);
    REQUIRE(cells[0] == 1 && cells[1] == 1 && weir_pool_destroy(pool) == 0);
}

static struct meter accepted;

static void count_discard(void *unused)
{
    (void)unused;
    (void)meter_add(&ended, 1);
}

static void *submit_until_refused(void *unused)
{
    weir_task_spec spec = {.fn = take_turn, .discard = count_discard, .group = group};
    int status = 0;
    while (meter_read(&accepted) < 3 && (status = weir_submit(&spec, NULL)) == 0)
        (void)meter_add(&accepted, 1);
    REQUIRE(status == 0 || status == -ECANCELED);
    return unused;
}

static void *cancel_the_group(void *unused)
{
    meter_await(&accepted, 1 + (int)model_choose(2));
    weir_group_cancel(group);
    return unused;
}

SCENARIO(limiter_ends_each_member_once_when_cancelled, 1000)
{
    weir_pool *pool = start_group(1, 1);
    IN_PARALLEL(submit_until_refused, cancel_the_group);
    int status = weir_group_destroy(group);
    REQUIRE((status == 0 || status == -ECANCELED) && meter_read(&ended) == meter_read(&accepted));
    REQUIRE(weir_pool_destroy(pool) == 0);
}
