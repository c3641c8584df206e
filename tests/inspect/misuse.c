/* misuse.c: a program that breaks a rule stops with a message that names it. */
#include "child.h"
#include "fixtures.h"
#include "platform/sanitizer.h"

#include <string.h>
#include <sys/resource.h>

struct crime {
    void (*commit)(weir_pool *pool);
    int workers;
    FILE *errors;
};

static int commit_in_child(void *arg)
{
    struct crime *crime = arg;
    CHECK_EQ(setrlimit(RLIMIT_CORE, &(struct rlimit){0}), 0);
    CHECK_EQ(dup2(fileno(crime->errors), STDERR_FILENO), STDERR_FILENO);
    crime->commit(make_pool(crime->workers));
    return 0;
}

static void check_stops_with(int workers, void (*commit)(weir_pool *pool), const char *message)
{
    struct crime crime = {commit, workers, tmpfile()};
    CHECK(crime.errors != NULL);
    CHECK_EQ(run_in_child(commit_in_child, &crime), -SIGABRT);
    char line[256] = "";
    rewind(crime.errors);
    CHECK(fgets(line, (int)strlen(message) + 1, crime.errors) != NULL);
    CHECK_STR(line, message);
    (void)fclose(crime.errors);
}

static void destroy_awaited_semaphore(weir_pool *pool)
{
    weir_semaphore *semaphore = make_semaphore(0);
    spawn(pool, acquire_permit, semaphore);
    hold_until_suspended(pool, 1);
    weir_semaphore_destroy(semaphore);
}

POOL_TEST(misuse, destroying_a_semaphore_that_has_a_waiter)
{
    check_stops_with(workers, destroy_awaited_semaphore,
                     "weir: weir_semaphore_destroy: the semaphore still has waiters");
}

static void unlock_a_free_mutex(weir_pool *pool)
{
    (void)pool;
    weir_mutex mutex = {0};
    weir_mutex_lock(&mutex);
    weir_mutex_unlock(&mutex);
    weir_mutex_unlock(&mutex);
}

TEST(misuse, unlocking_a_free_mutex)
{
    check_stops_with(1, unlock_a_free_mutex, "weir: weir_mutex_unlock: the mutex is not locked");
}

static void *take_from_new_scratch(weir_scratch **scratch)
{
    void *slot = NULL;
    CHECK_EQ(weir_scratch_create(scratch, &(weir_scratch_spec){.size = 1}), 0);
    CHECK_EQ(weir_scratch_take(*scratch, &slot), 0);
    return slot;
}

static void give_a_slot_twice(weir_pool *pool)
{
    (void)pool;
    weir_scratch *scratch;
    void *slot = take_from_new_scratch(&scratch);
    weir_scratch_give(scratch, slot);
    weir_scratch_give(scratch, slot);
}

static void give_a_slot_to_another(weir_pool *pool)
{
    (void)pool;
    weir_scratch *first, *second;
    (void)take_from_new_scratch(&first);
    weir_scratch_give(first, take_from_new_scratch(&second));
}

static void destroy_scratch_in_use(weir_pool *pool)
{
    (void)pool;
    weir_scratch *scratch;
    (void)take_from_new_scratch(&scratch);
    weir_scratch_destroy(scratch);
}

TEST(misuse, mishandling_a_slot_of_scratch)
{
    check_stops_with(1, give_a_slot_twice, "weir: weir_scratch_give: the slot has already been");
    check_stops_with(1, give_a_slot_to_another, "weir: weir_scratch_give: the slot is not from");
    check_stops_with(1, destroy_scratch_in_use, "weir: weir_scratch_destroy: a slot is still held");
}

static int destroy_graph(void *graph)
{
    weir_graph_destroy(graph);
    return 0;
}

static void destroy_a_running_graph(weir_pool *pool)
{
    weir_graph *graph = NULL;
    CHECK_EQ(weir_graph_create(&graph), 0);
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){.fn = destroy_graph, .arg = graph}), 0);
    (void)weir_graph_run(graph, &(weir_graph_options){.pool = pool});
}

TEST(misuse, destroying_a_running_graph)
{
    check_stops_with(1, destroy_a_running_graph, "weir: weir_graph_destroy: the graph is running");
}

static int send_one(void *channel)
{
    return weir_channel_send(channel, "x", WEIR_FOREVER);
}

static int receive_one(void *channel)
{
    char item;
    return weir_channel_receive(channel, &item, WEIR_FOREVER);
}

static void destroy_channel_under(weir_pool *pool, weir_fn *waiter)
{
    weir_channel *channel = make_channel(1, 0);
    spawn(pool, waiter, channel);
    hold_until_suspended(pool, 1);
    weir_channel_destroy(channel);
}

static void destroy_channel_with_sender(weir_pool *pool)
{
    destroy_channel_under(pool, send_one);
}

static void destroy_channel_with_receiver(weir_pool *pool)
{
    destroy_channel_under(pool, receive_one);
}

POOL_TEST(misuse, destroying_a_channel_that_has_a_waiter)
{
    const char *message = "weir: weir_channel_destroy: the channel still has waiters";
    check_stops_with(workers, destroy_channel_with_sender, message);
    check_stops_with(workers, destroy_channel_with_receiver, message);
}

#if DEBUG_BUILD

static int reclaim_the_older_first(void *unused)
{
    weir_job jobs[12];
    for (int i = 0; i < LENGTH_OF(jobs); i++)
        weir_fork(&jobs[i], succeed, unused);
    /* Deep enough to be on the inline path, were this not a debug build. */
    (void)weir_reclaim(&jobs[LENGTH_OF(jobs) - 2]);
    _exit(0);
}

static void reclaim_badly_in_a_task(weir_pool *pool)
{
    run_as_task(pool, reclaim_the_older_first, NULL);
}

static void reclaim_badly_on_a_thread(weir_pool *pool)
{
    weir_run(pool, reclaim_the_older_first, NULL);
}

POOL_TEST(misuse, a_reclaim_out_of_order)
{
    check_stops_with(workers, reclaim_badly_in_a_task, "weir: weir_reclaim out of order");
    check_stops_with(workers, reclaim_badly_on_a_thread, "weir: weir_reclaim out of order");
}

static int join_task(void *task)
{
    return weir_join(task);
}

static void join_side_by_side(weir_pool *pool)
{
    counter started = 0;
    weir_task *task = spawn(pool, sleep_until_cancelled, &started);
    spawn(pool, join_task, task);
    hold_until_suspended(pool, 2);
    weir_join(task);
}

/* The tasks between would otherwise reuse the handle's memory. */
static void join_again_later(weir_pool *pool)
{
    weir_task *task = spawn(pool, succeed, NULL);
    CHECK_EQ(weir_join(task), 0);
    for (int i = 0; i < 100; i++)
        CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    spawn(pool, succeed, NULL);
    weir_join(task);
}

POOL_TEST(misuse, a_second_join)
{
    check_stops_with(workers, join_side_by_side, "weir: weir_join: a second join of one task");
    /* ASan reports this one itself, as a use after free. */
    if (!asan_is_present())
        check_stops_with(workers, join_again_later, "weir: weir_join: a second join of one task");
}

#endif
