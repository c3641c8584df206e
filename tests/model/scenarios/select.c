/* select.c: a select performs exactly one case, and sleeps through none. Items are plain memory, so
 * a copy that the select's return is not ordered after shows as a race. */
#include "scenario.h"

enum { ITEM = 7 };

static weir_channel *channels[2];
static struct meter sent, received;

static void make_channels(size_t capacity)
{
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_channel_create(&channels[index], sizeof(int), capacity) == 0);
}

/* Destroying a channel that still lists a waiter fails. */
static void destroy_channels(void)
{
    for (int index = 0; index < 2; index++)
        weir_channel_destroy(channels[index]);
}

static int select_on_both(weir_case_kind first, weir_case_kind second, weir_time timeout)
{
    int items[2] = {first == WEIR_SEND ? ITEM : 0, second == WEIR_SEND ? ITEM : 0};
    weir_case cases[] = {{.kind = first, .channel = channels[0], .item = &items[0]},
                         {.kind = second, .channel = channels[1], .item = &items[1]}};
    int chosen = weir_select(cases, 2, timeout);
    REQUIRE(chosen >= 0 || (chosen == -ETIMEDOUT && timeout != WEIR_FOREVER));
    for (int index = 0; index < 2; index++) {
        bool has_moved = index == chosen && cases[index].status == 0;
        if (cases[index].kind == WEIR_RECEIVE)
            REQUIRE(items[index] == (has_moved ? ITEM : 0));
        (void)meter_add(cases[index].kind == WEIR_SEND ? &sent : &received, has_moved);
    }
    return chosen;
}

static void *send_on_own_channel(void *place)
{
    int status = weir_channel_send(channels[(intptr_t)place - 1], &(int){ITEM}, WEIR_FOREVER);
    REQUIRE(status == 0 || status == -EPIPE);
    (void)meter_add(&sent, status == 0);
    return NULL;
}

static void *receive_two(void *unused)
{
    weir_time timeout = model_choose(2) ? WEIR_FOREVER : WEIR_US(20);
    while (meter_read(&received) < 2) {
        if (select_on_both(WEIR_RECEIVE, WEIR_RECEIVE, timeout) < 0)
            timeout = WEIR_FOREVER;
    }
    return unused;
}

SCENARIO(select_takes_each_of_two_racing_items_once, 3000)
{
    make_channels(model_choose(2));
    IN_PARALLEL(receive_two, send_on_own_channel, send_on_own_channel);
    REQUIRE(meter_read(&sent) == 2 && meter_read(&received) == 2);
    destroy_channels();
}

static void *cross(void *place)
{
    (void)select_on_both(place ? WEIR_SEND : WEIR_RECEIVE, place ? WEIR_RECEIVE : WEIR_SEND,
                         WEIR_FOREVER);
    return NULL;
}

SCENARIO(select_meets_another_on_one_channel_alone, 3000)
{
    make_channels(0);
    IN_PARALLEL(cross, cross);
    REQUIRE(meter_read(&sent) == 1 && meter_read(&received) == 1);
    destroy_channels();
}

static void *receive_one(void *unused)
{
    (void)select_on_both(WEIR_RECEIVE, WEIR_RECEIVE, WEIR_FOREVER);
    weir_channel_close(channels[0]);
    return unused;
}

static void *close_the_second(void *unused)
{
    weir_channel_close(channels[1]);
    return unused;
}

SCENARIO(select_ends_by_an_item_or_a_close_and_not_both, 2000)
{
    make_channels(0);
    IN_PARALLEL(receive_one, send_on_own_channel, close_the_second);
    REQUIRE(meter_read(&sent) == meter_read(&received));
    destroy_channels();
}

static int write_result(void *result)
{
    *(int *)result = ITEM;
    return 0;
}

SCENARIO(select_sees_the_end_of_a_task_and_what_it_did, 1000)
{
    int result = 0;
    weir_pool *pool = pool_of(1, 0);
    weir_case ended = {.kind = WEIR_ENDED};
    REQUIRE(weir_spawn(pool, write_result, &result, &ended.task) == 0);
    REQUIRE(weir_select(&ended, 1, WEIR_FOREVER) == 0 && result == ITEM);
    REQUIRE(weir_join(ended.task) == 0 && weir_pool_destroy(pool) == 0);
}
