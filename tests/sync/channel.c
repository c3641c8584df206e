/* channel.c: items are copied, bounded, kept in order, and outlast a close. */
#include "contexts.h"
#include "process.h"

static void pass_items_around_the_ring(size_t size, int capacity)
{
    weir_channel *channel = make_channel(size, (size_t)capacity);
    unsigned char item[1001];
    for (int lap = 0; lap < 3; lap++) {
        for (int i = 0; i <= capacity; i++) {
            memset(item, lap + i, size);
            CHECK_EQ(weir_channel_send(channel, item, 0), i < capacity ? 0 : -ETIMEDOUT);
        }
        for (int i = 0; i <= capacity; i++) {
            memset(item, 0xff, sizeof item);
            CHECK_EQ(weir_channel_receive(channel, item, 0), i < capacity ? 0 : -ETIMEDOUT);
            CHECK_EQ(item[0], i < capacity ? lap + i : 0xff);
            CHECK_EQ(item[size - 1], item[0]);
            CHECK_EQ(item[size], 0xff);
        }
        /* Moves the start of the next lap. */
        CHECK_EQ(weir_channel_send(channel, item, 0), 0);
        CHECK_EQ(weir_channel_receive(channel, item, 0), 0);
    }
    weir_channel_destroy(channel);
}

TEST(channel, holds_exactly_its_capacity_of_copies_in_order)
{
    static const size_t sizes[] = {1, 3, 8, 1000};
    FOR_EACH (size_t, size, sizes) {
        for (int capacity = 1; capacity <= 9; capacity++)
            pass_items_around_the_ring(*size, capacity);
    }
}

TEST(channel, after_a_close_it_refuses_new_items_and_gives_up_its_old_ones)
{
    weir_channel *channel = make_channel(1, 3);
    CHECK_EQ(weir_channel_send(channel, "a", 0), 0);
    CHECK_EQ(weir_channel_send(channel, "b", 0), 0);
    weir_channel_close(channel);
    weir_channel_close(channel);
    CHECK_EQ(weir_channel_send(channel, "c", WEIR_FOREVER), -EPIPE);
    char item = 0;
    for (int expected = 'a'; expected <= 'b'; expected++) {
        CHECK_EQ(weir_channel_receive(channel, &item, WEIR_FOREVER), 0);
        CHECK_EQ(item, expected);
    }
    CHECK_EQ(weir_channel_receive(channel, &item, WEIR_FOREVER), -EPIPE);
    CHECK_EQ(weir_channel_receive(channel, &item, 0), -EPIPE);
    CHECK_EQ(item, 'b');
    weir_channel_destroy(channel);
}

static int expect_send_to_break(void *channel)
{
    CHECK_EQ(weir_channel_send(channel, "z", WEIR_FOREVER), -EPIPE);
    return 0;
}

static int expect_receive_to_break(void *channel)
{
    CHECK_EQ(weir_channel_receive(channel, &(char){0}, WEIR_FOREVER), -EPIPE);
    return 0;
}

static void close_on_waiters(weir_pool *pool, weir_channel *channel, weir_fn *wait)
{
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, 10, wait, channel);
    outside_thread thread;
    start_blocked_thread(&thread, wait, channel);
    hold_until_suspended(pool, 10);
    weir_channel_close(channel);
    CHECK_EQ(weir_group_destroy(group) | join_thread(&thread), 0);
}

POOL_TEST(channel, a_close_wakes_every_waiter_and_takes_no_item_from_them)
{
    weir_pool *pool = make_pool(workers);
    weir_channel *empty = make_channel(1, 1);
    weir_channel *full = make_channel(1, 1);
    CHECK_EQ(weir_channel_send(full, "a", 0), 0);
    close_on_waiters(pool, empty, expect_receive_to_break);
    close_on_waiters(pool, full, expect_send_to_break);
    char item = 0;
    CHECK_EQ(weir_channel_receive(full, &item, 0), 0);
    CHECK_EQ(item, 'a');
    CHECK_EQ(expect_receive_to_break(full), 0);
    weir_channel_destroy(empty);
    weir_channel_destroy(full);
    destroy_pool(pool);
}

enum { SENDERS = 4, EACH = 500 };

typedef struct {
    weir_channel *channel;
    counter senders;
    unsigned char received[SENDERS * EACH];
} exchange;

static int send_a_series(void *arg)
{
    exchange *trade = arg;
    int first = (count_up(&trade->senders) - 1) * EACH;
    for (int item = first; item < first + EACH; item++)
        CHECK_EQ(weir_channel_send(trade->channel, &item, WEIR_FOREVER), 0);
    return 0;
}

static int receive_in_order(void *arg)
{
    exchange *trade = arg;
    int least[SENDERS] = {0};
    int item = 0;
    while (weir_channel_receive(trade->channel, &item, WEIR_FOREVER) == 0) {
        CHECK_LE(least[item / EACH], item);
        least[item / EACH] = item + 1;
        trade->received[item]++;
    }
    return 0;
}

POOL_TEST(channel, tasks_and_threads_get_each_item_once_in_its_senders_order)
{
    weir_pool *pool = make_pool(workers);
    for (size_t capacity = 1; capacity <= 64; capacity *= 8) {
        exchange trade = {.channel = make_channel(sizeof(int), capacity)};
        weir_group *receivers = make_group((weir_group_options){.pool = pool});
        spawn_members(receivers, 3, receive_in_order, &trade);
        outside_thread receiver;
        outside_thread sender;
        start_thread(&receiver, receive_in_order, &trade);
        start_thread(&sender, send_a_series, &trade);
        run_members(pool, SENDERS - 1, send_a_series, &trade);
        CHECK_EQ(join_thread(&sender), 0);
        weir_channel_close(trade.channel);
        CHECK_EQ(weir_group_destroy(receivers) | join_thread(&receiver), 0);
        for (int item = 0; item < SENDERS * EACH; item++)
            CHECK_EQ(trade.received[item], 1);
        weir_channel_destroy(trade.channel);
    }
    destroy_pool(pool);
}

typedef struct {
    weir_channel *there, *back, *aside;
    latch bystander_has_run;
} rally;

static int stand_by(void *arg)
{
    rally *game = arg;
    CHECK_EQ(weir_channel_receive(game->aside, &(char){0}, WEIR_FOREVER), 0);
    open_latch(&game->bystander_has_run);
    return 0;
}

static int return_each_ball(void *arg)
{
    rally *game = arg;
    for (char ball; weir_channel_receive(game->there, &ball, WEIR_FOREVER) == 0;)
        CHECK_EQ(weir_channel_send(game->back, &ball, WEIR_FOREVER), 0);
    return 0;
}

static int wake_bystander_and_serve(void *arg)
{
    rally *game = arg;
    char ball = 0;
    CHECK_EQ(weir_channel_send(game->aside, &ball, WEIR_FOREVER), 0);
    for (int round = 0; !is_open(&game->bystander_has_run); round++) {
        CHECK_LE(round, 2);
        CHECK_EQ(weir_channel_send(game->there, &ball, WEIR_FOREVER), 0);
        CHECK_EQ(weir_channel_receive(game->back, &ball, WEIR_FOREVER), 0);
    }
    weir_channel_close(game->there);
    return 0;
}

TEST(channel, two_partners_do_not_keep_going_ahead_of_a_third_on_their_thread)
{
    weir_pool *pool = make_pool_without_spares(1);
    rally game = {
        .there = make_channel(1, 4), .back = make_channel(1, 4), .aside = make_channel(1, 4)};
    weir_group *group = make_sharing_group(pool);
    spawn_members(group, 1, stand_by, &game);
    spawn_members(group, 1, return_each_ball, &game);
    hold_until_suspended(pool, 2);
    spawn_members(group, 1, wake_bystander_and_serve, &game);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_channel_destroy(game.there);
    weir_channel_destroy(game.back);
    weir_channel_destroy(game.aside);
    destroy_pool(pool);
}
