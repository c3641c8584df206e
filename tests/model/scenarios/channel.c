/* channel.c: a channel with a lock for each end passes each item once, in order, and loses no
 * wake. Items are plain memory, so a copy that the other end is not ordered after shows as a race.
 */
#include "sync/buffer.h"

#include "scenario.h"

enum { CAPACITY = 2, ITEMS = 2 * CAPACITY + 1 };

struct item {
    int number;
    char filling[CACHE_LINE / CAPACITY];
};

static weir_channel *channel;
static struct meter sent, received;

static void make_wide_channel(void)
{
    REQUIRE(buffer_would_be_wide(sizeof(struct item), CAPACITY));
    REQUIRE(weir_channel_create(&channel, sizeof(struct item), CAPACITY) == 0);
}

static weir_time any_timeout(void)
{
    static const weir_time timeouts[] = {0, WEIR_US(20), WEIR_FOREVER, WEIR_FOREVER};
    return timeouts[model_choose(4)];
}

static int send_number(weir_channel *to, int number)
{
    struct item item = {.number = number};
    int status = weir_channel_send(to, &item, any_timeout());
    return status == -ETIMEDOUT ? weir_channel_send(to, &item, WEIR_FOREVER) : status;
}

static int receive_item(struct item *item)
{
    int status = weir_channel_receive(channel, item, any_timeout());
    return status == -ETIMEDOUT ? weir_channel_receive(channel, item, WEIR_FOREVER) : status;
}

static void *send_series(void *unused)
{
    for (int number = 0; number < ITEMS; number++)
        REQUIRE(send_number(channel, number) == 0);
    return unused;
}

static void *receive_series_and_destroy(void *unused)
{
    struct item item;
    for (int number = 0; number < ITEMS; number++)
        REQUIRE(receive_item(&item) == 0 && item.number == number);
    weir_channel_destroy(channel);
    return unused;
}

SCENARIO(channel_keeps_order_and_is_freed_by_its_receiver, 3000)
{
    make_wide_channel();
    IN_PARALLEL(send_series, receive_series_and_destroy);
}

static void *send_some_and_close(void *unused)
{
    for (int number = 0; number <= CAPACITY && send_number(channel, number) == 0; number++)
        (void)meter_add(&sent, 1);
    weir_channel_close(channel);
    return unused;
}

static void *receive_until_closed(void *unused)
{
    struct item item;
    int status;
    while ((status = receive_item(&item)) == 0)
        (void)meter_add(&received, 1);
    REQUIRE(status == -EPIPE);
    return unused;
}

SCENARIO(channel_gives_up_every_item_that_beat_its_close, 2000)
{
    make_wide_channel();
    IN_PARALLEL(send_some_and_close, send_some_and_close, receive_until_closed,
                receive_until_closed);
    REQUIRE(meter_read(&sent) == meter_read(&received));
    weir_channel_destroy(channel);
}
