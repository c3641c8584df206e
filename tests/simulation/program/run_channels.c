/* run_channels.c: timed calls on the channel that a round shares, and streams between tasks. */
#include "program/run.h"

void run_send(const struct node *node)
{
    weir_time since = weir_now();
    int status = weir_channel_send(world.channel, &node->id, node->time);
    expect_fair_wait(node, status, since, node->time);
    record_of(node)->is_sent = status == 0;
}

static void note_receipt(int id)
{
    EXPECT(id >= 0 && id < world.program->node_count, "the item %d was never sent", id);
    count_add(&world.records[id].receipts, 1);
}

void run_receive(const struct node *node)
{
    int id = -1;
    weir_time since = weir_now();
    int status = weir_channel_receive(world.channel, &id, node->time);
    expect_fair_wait(node, status, since, node->time);
    if (status == 0)
        note_receipt(id);
}

void run_select(const struct node *node)
{
    int id = -1;
    weir_case cases[] = {{.kind = WEIR_SEND, .channel = world.channel, .item = (void *)&node->id},
                         {.kind = WEIR_RECEIVE, .channel = world.channel, .item = &id},
                         {.kind = WEIR_READY, .fd = world.events[node->object], .events = POLLIN}};
    for (int i = 0; i < 3; i++)
        cases[i].kind = node->cases >> i & 1 ? cases[i].kind : WEIR_SKIP;
    weir_time since = weir_now();
    int chosen = weir_select(cases, 3, node->time);
    expect_fair_wait(node, chosen < 0 ? chosen : cases[chosen].status, since, node->time);
    EXPECT_AT(node, chosen < 0 || node->cases >> chosen & 1, "a skipped case is never chosen");
    EXPECT_AT(node, (chosen == 1) == (id >= 0) && id != node->id, "only one case is performed");
    EXPECT_AT(node, chosen != 2 || count_add(&world.events_set, 0) > node->object,
              "it is readable");
    record_of(node)->is_sent = chosen == 0;
    if (chosen == 1)
        note_receipt(id);
}

void drain_channel(void)
{
    int left = 0;
    for (int id; weir_channel_receive(world.channel, &id, 0) == 0; left++)
        note_receipt(id);
    EXPECT(left <= world.round->channel_capacity, "a channel held %d items: too many", left);
    for (int id = 0; id < world.program->node_count; id++) {
        const struct record *record = &world.records[id];
        EXPECT(record->receipts == record->is_sent, "node %d: sent %d times, and received %d", id,
               record->is_sent, record->receipts);
    }
}

struct item {
    int producer, number;
    char filling[32]; /* so that a channel of two or more has a lock for each end */
};

struct stream {
    const struct node *node;
    weir_channel *channels[2]; /* the second serves only selects */
    atomic_int producers_started, producers_ended;
    int sent[MOST_STREAM_TASKS];
    atomic_int receipts[MOST_STREAM_TASKS][MOST_STREAM_ITEMS];
};

/* Sends or receives on either channel. -EPIPE only once both have given that. */
static int select_item(struct stream *stream, weir_case_kind kind, struct item *item)
{
    weir_case cases[] = {{.kind = kind, .channel = stream->channels[0], .item = item},
                         {.kind = kind, .channel = stream->channels[1], .item = item}};
    for (int open = 2; open > 0; open--) {
        int chosen = weir_select(cases, 2, WEIR_FOREVER);
        if (chosen < 0 || cases[chosen].status != -EPIPE)
            return chosen < 0 ? chosen : cases[chosen].status;
        cases[chosen].kind = WEIR_SKIP;
    }
    return -EPIPE;
}

static void close_stream(struct stream *stream)
{
    weir_channel_close(stream->channels[0]);
    weir_channel_close(stream->channels[1]);
}

static int produce(void *arg)
{
    struct stream *stream = arg;
    const struct node *node = stream->node;
    struct item item = {.producer = count_add(&stream->producers_started, 1) - 1};
    int status = 0;
    while (item.number < node->items && status == 0) {
        status = node->selects && item.number != 1
                     ? select_item(stream, WEIR_SEND, &item)
                     : weir_channel_send(stream->channels[0], &item, WEIR_FOREVER);
        expect_fair_wait(node, status, 0, WEIR_FOREVER);
        item.number += status == 0;
    }
    stream->sent[item.producer] = item.number;
    if (count_add(&stream->producers_ended, 1) == node->producers)
        close_stream(stream);
    return status;
}

static int consume(void *arg)
{
    struct stream *stream = arg;
    int next[MOST_STREAM_TASKS] = {0};
    for (;;) {
        struct item item;
        int status = stream->node->selects
                         ? select_item(stream, WEIR_RECEIVE, &item)
                         : weir_channel_receive(stream->channels[0], &item, WEIR_FOREVER);
        if (status == -EPIPE)
            return 0;
        expect_fair_wait(stream->node, status, 0, WEIR_FOREVER);
        if (status)
            return status;
        EXPECT_AT(stream->node, stream->node->selects || item.number >= next[item.producer],
                  "a channel's items arrive in order");
        next[item.producer] = item.number + 1;
        count_add(&stream->receipts[item.producer][item.number], 1);
    }
}

static void spawn_several(weir_group *group, int count, weir_fn *fn, struct stream *stream)
{
    for (int i = 0; i < count; i++) {
        int status = weir_group_spawn(group, fn, stream);
        expect_fair_wait(stream->node, status, 0, WEIR_FOREVER);
        count_add(&(status ? world.refused : world.accepted)[stream->node->pool], 1);
    }
}

void run_stream(const struct node *node)
{
    struct stream stream = {.node = node};
    weir_group *group;
    for (int i = 0; i < 2; i++)
        EXPECT_SUCCESS(
            weir_channel_create(&stream.channels[i], sizeof(struct item), node->capacity));
    EXPECT_SUCCESS(
        weir_group_create(&group, &(weir_group_options){.pool = world.pools[node->pool]}));
    spawn_several(group, node->variant ? node->consumers : 0, consume, &stream);
    spawn_several(group, node->producers, produce, &stream);
    spawn_several(group, node->variant ? 0 : node->consumers, consume, &stream);
    if (node->consumers == 0)
        (void)consume(&stream);
    expect_fair_wait(node, weir_group_destroy(group), 0, WEIR_FOREVER);

    /* Cancelled consumers may have left some. */
    close_stream(&stream);
    EXPECT_SUCCESS(weir_shield(consume, &stream));
    for (int i = 0; i < 2; i++)
        weir_channel_destroy(stream.channels[i]);
    for (int producer = 0; producer < node->producers; producer++) {
        int sent = stream.sent[producer];
        EXPECT_AT(node, sent == node->items || weir_cancelled(), "a stream runs to its end");
        for (int number = 0; number < node->items; number++)
            EXPECT_AT(node, stream.receipts[producer][number] == (number < sent),
                      "an item arrives once if it was sent, and otherwise never");
    }
}
