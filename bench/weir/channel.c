/* channel.c: weir on the ping-pong workload, and those of traffic.h. In a variant that begins with
 * "shared" the tasks have share_threads. In one that ends with "conditions" the queues are built
 * from a mutex and conditions, and otherwise they are channels. In "outside" the tasks are plain
 * threads. */
#include "pool.h"
#include "traffic.h"

#include <stdlib.h>

typedef weir_mutex queue_mutex;
typedef weir_condition queue_condition;
#define QUEUE_LOCK weir_mutex_lock
#define QUEUE_UNLOCK weir_mutex_unlock
#define QUEUE_WAIT(condition, mutex)                                                               \
    VERIFY(weir_condition_wait(condition, mutex, WEIR_FOREVER) == 0)
#define QUEUE_SIGNAL weir_condition_signal
#define QUEUE_BROADCAST weir_condition_broadcast
#include "condition_queue.h"

struct match {
    weir_channel *there, *back;
    int64_t rounds, ball;
};

static int serve(void *arg)
{
    struct match *match = arg;
    int64_t ball = 0;
    for (int64_t round = match->rounds; round > 0; round--) {
        VERIFY(weir_channel_send(match->there, &ball, WEIR_FOREVER) == 0);
        VERIFY(weir_channel_receive(match->back, &ball, WEIR_FOREVER) == 0);
    }
    weir_channel_close(match->there);
    match->ball = ball;
    return 0;
}

static int answer(void *arg)
{
    const struct match *match = arg;
    int64_t ball;
    while (weir_channel_receive(match->there, &ball, WEIR_FOREVER) == 0) {
        ball++;
        VERIFY(weir_channel_send(match->back, &ball, WEIR_FOREVER) == 0);
    }
    return 0;
}

/* The server starts its partner, as it does in Go and in Tokio. */
static int start_match(void *match)
{
    weir_task *partner = spawn_as_variant(answer, match);
    serve(match);
    return weir_join(partner);
}

static int64_t play(int64_t rounds)
{
    struct match match = {.rounds = rounds};
    VERIFY(weir_channel_create(&match.there, sizeof match.ball, 1) == 0);
    VERIFY(weir_channel_create(&match.back, sizeof match.ball, 1) == 0);
    VERIFY(weir_join(spawn_as_variant(start_match, &match)) == 0);
    weir_channel_destroy(match.back);
    weir_channel_destroy(match.there);
    return match.ball;
}

static void *create_channel(int capacity)
{
    weir_channel *channel;
    VERIFY(weir_channel_create(&channel, sizeof(int64_t), (size_t)capacity) == 0);
    return channel;
}

static void destroy_channel(void *channel)
{
    weir_channel_destroy(channel);
}

static void send_item(void *channel, int64_t item)
{
    VERIFY(weir_channel_send(channel, &item, WEIR_FOREVER) == 0);
}

static int64_t receive_item(void *channel)
{
    int64_t item;
    VERIFY(weir_channel_receive(channel, &item, WEIR_FOREVER) == 0);
    return item;
}

static void run_tasks(int count, job_fn *task)
{
    weir_group *group = create_group_as_variant(NULL);
    for (intptr_t index = 0; index < count; index++)
        VERIFY(weir_group_spawn(group, task, (void *)index) == 0);
    VERIFY(weir_group_destroy(group) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    static const struct queue_runtime channels = {create_channel, destroy_channel, send_item,
                                                  receive_item, run_tasks},
                                      conditions = {condition_queue_create, free,
                                                    condition_queue_send, condition_queue_receive,
                                                    run_tasks};
    bool uses_conditions =
        harness_variant_is("conditions") || harness_variant_is("shared-conditions");
    offer_pingpong(play);
    struct queue_runtime runtime = uses_conditions ? conditions : channels;
    if (harness_variant_is("outside"))
        runtime.run = run_on_threads;
    offer_traffic(&runtime);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, "shared conditions shared-conditions outside"),
                       offer_workloads);
}
