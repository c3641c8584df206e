/* run_program.c: makes the pools, runs each round, and checks what is left after it. */
#include "program/run.h"

#include <inttypes.h>
#include <string.h>

struct world world;

struct client {
    struct node *root;
    bool enters_pool, is_niced;
    atomic_int *entered;
    struct host_thread *thread;
};

static int client_enter(void *arg)
{
    struct client *client = arg;
    host_raise(client->entered);
    return run_node(client->root);
}

static void *client_main(void *arg)
{
    struct client *client = arg;
    struct tenant tenant;
    if (client->is_niced)
        host_nice();
    tenant_enter(&tenant, NULL);
    EXPECT_SUCCESS(client->enters_pool ? weir_run(world.pools[0], client_enter, client)
                                       : client_enter(client));
    tenant_leave(&tenant);
    return NULL;
}

static void *canceller_main(void *unused)
{
    for (int i = 0; i < TOKENS; i++) {
        host_sleep(world.round->token_delays[i]);
        count_add(&world.events_set, 1);
        host_set_event(world.events[i]);
        host_sleep(world.round->token_delays[i]);
        weir_token_cancel(world.tokens[i]);
    }
    post_signals(world.round);
    return unused;
}

static void create_shared_objects(const struct round *round)
{
    world.round = round;
    world.events_set = 0;
    for (int i = 0; i < TOKENS; i++) {
        EXPECT_SUCCESS(weir_token_create(&world.tokens[i]));
        world.events[i] = host_open_event();
    }
    for (int i = 0; i < SEMAPHORES; i++)
        EXPECT_SUCCESS(weir_semaphore_create(&world.semaphores[i], round->permits[i]));
    EXPECT_SUCCESS(weir_channel_create(&world.channel, sizeof(int), round->channel_capacity));
}

static void destroy_shared_objects(const struct round *round)
{
    for (int i = 0; i < TOKENS; i++) {
        weir_token_destroy(world.tokens[i]);
        host_close_event(world.events[i]);
    }
    for (int i = 0; i < SEMAPHORES; i++) {
        int permits = 0;
        while (weir_semaphore_acquire(world.semaphores[i], 0) == 0)
            permits++;
        EXPECT(permits == round->permits[i], "a semaphore began with %d permits and ended with %d",
               round->permits[i], permits);
        weir_semaphore_destroy(world.semaphores[i]);
    }
    expect_mutexes_free();
    drain_channel();
    weir_channel_destroy(world.channel);
}

static void destroy_pool(int index)
{
    if (world.pools[index])
        EXPECT_SUCCESS(weir_pool_destroy(world.pools[index]));
    world.pools[index] = NULL;
}

/* A pipeline has a lane more for each of its steps that run in order, and an exact team adds its
 * size. */
static int most_lanes(void)
{
    int most = host_first_thread_bound(), drafted = 0;
    for (int i = 0; i < world.program->node_count; i++) {
        const struct node *node = &world.program->nodes[i];
        int lanes = lanes_of(node).limit + (node->kind == PIPELINE ? 2 + node->stage_count : 0);
        most = node->kind >= GROUP && lanes > most ? lanes : most;
        drafted += node->is_exact ? node->limit : 0;
    }
    return most + drafted;
}

static void expect_pool_empty(int index)
{
    weir_stats stats;
    weir_pool_stats(world.pools[index], &stats);
    EXPECT(stats.outstanding == 0 && stats.suspended == 0,
           "an empty pool has %" PRIu64 " tasks outstanding and %" PRIu64 " suspended",
           stats.outstanding, stats.suspended);
    EXPECT(stats.completed == (uint64_t)world.accepted[index],
           "a pool accepted %d tasks and completed %" PRIu64, world.accepted[index],
           stats.completed);
    EXPECT(stats.peak_outstanding <= world.program->pools[index].capacity + stats.over_capacity,
           "a pool went above capacity without counting it");
    /* A spawn may hold a permit for a moment before its group refuses it. */
    EXPECT(stats.peak_outstanding <= stats.completed + (uint64_t)world.refused[index],
           "a pool had more tasks than were spawned");
    expect_threads_bounded(world.pools[index], &world.program->pools[index], most_lanes(),
                           world.began);
}

static void run_round(const struct round *round)
{
    struct client clients[MOST_CLIENTS];
    atomic_int entered = 0;
    int count = round->clients;
    create_shared_objects(round);
    struct host_thread *canceller = host_start(canceller_main, NULL);
    for (int i = 0; i < count; i++) {
        clients[i] = (struct client){round->roots[i], round->enters_pool[i], round->is_niced[i],
                                     &entered, NULL};
        clients[i].thread = host_start(client_main, &clients[i]);
    }
    if (round->destroys_pool) {
        host_await(&entered, count);
        destroy_pool(0);
        for (int i = 0; i < count; i++)
            expect_ran_once(round->roots[i]);
    }
    if (round->meets_early)
        run_meeting(round);
    for (int i = 0; i < count; i++)
        host_join(clients[i].thread);
    if (!round->meets_early)
        run_meeting(round);
    host_join(canceller);
    destroy_shared_objects(round);
    for (int i = 0; i < world.program->pool_count; i++) {
        if (world.pools[i])
            expect_pool_empty(i);
    }
    if (round->rests)
        host_expect_rest();
}

static void on_start(int number, void *arg)
{
    const weir_pool_options *options = arg;
    EXPECT(number - options->workers < (options->spare_threads > 0 ? options->spare_threads : 0),
           "thread %d is beyond its pool's bound", number);
    count_add(&world.started_workers, 1);
}

static void on_stop(int worker, void *arg)
{
    (void)worker;
    (void)arg;
    count_add(&world.stopped_workers, 1);
}

void program_run(const struct program *program)
{
    static FILE *nowhere;
    if (!nowhere && !(nowhere = fopen("/dev/null", "w")))
        fail("cannot open /dev/null");
    memset(&world, 0, sizeof world);
    world.program = program;
    world.began = weir_now();
    world.nowhere = nowhere;
    int workers = 0;
    for (int i = 0; i < program->pool_count; i++) {
        weir_pool_options options = program->pools[i];
        options.on_start = program->has_hooks[i] ? on_start : NULL;
        options.on_stop = program->has_hooks[i] ? on_stop : NULL;
        options.arg = (void *)&program->pools[i];
        EXPECT_SUCCESS(weir_pool_create(&world.pools[i], &options));
        workers += program->has_hooks[i] ? options.workers : 0;
    }
    for (int i = 0; i < program->round_count; i++)
        run_round(&program->rounds[i]);
    if (world.pools[0] && program->parting != NO_PARTING)
        run_parting(program->parting);
    for (int i = 0; i < program->pool_count; i++)
        destroy_pool(i);
    EXPECT(world.started_workers >= workers && world.stopped_workers == world.started_workers,
           "for %d workers, %d threads started and %d stopped", workers, world.started_workers,
           world.stopped_workers);
    run_timeliness(&program->timeliness);
    run_wavefront((uint64_t)program->timeliness.delay);
    run_bounds(&program->bounds);
}
