/* admission.c: capacity holds spawns back, in order, and never into deadlock. */
#include "contexts.h"
#include "process.h"

static weir_pool *make_bounded_pool(int workers, size_t capacity)
{
    return make_pool_with((weir_pool_options){.workers = workers, .capacity = capacity});
}

enum { DEFAULT_OVERDRAFT = 16 }; /* of a small pool */
enum { PRODUCERS = 4, EACH = TEST_SCALE(25000, 2000) };

typedef struct {
    weir_group *group;
    unsigned char runs[EACH];
} producer;

static int mark_run(void *runs)
{
    ++*(unsigned char *)runs;
    return 0;
}

static int produce(void *arg)
{
    producer *self = arg;
    for (int i = 0; i < EACH; i++)
        spawn_members(self->group, 1, mark_run, &self->runs[i]);
    return 0;
}

POOL_TEST(admission, outside_threads_never_exceed_capacity_and_each_task_runs_once)
{
    weir_pool *pool = make_bounded_pool(workers, 64);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    static producer producers[PRODUCERS];
    outside_thread threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++) {
        producers[i].group = group;
        start_thread(&threads[i], produce, &producers[i]);
    }
    for (int i = 0; i < PRODUCERS; i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
    for (int i = 0; i < PRODUCERS * EACH; i++)
        CHECK_EQ(producers[i / EACH].runs[i % EACH], 1);
    weir_stats stats = settled_stats(pool);
    CHECK_EQ(stats.completed, PRODUCERS * EACH);
    CHECK_LE(stats.peak_outstanding, 64);
    CHECK_EQ(stats.over_capacity, 0);
    destroy_pool(pool);
}

static int try_to_add_member(weir_group *group, weir_fn *fn, void *arg)
{
    return weir_submit(&(weir_task_spec){.fn = fn, .arg = arg, .group = group, .no_wait = true},
                       NULL);
}

static int add_member(void *group)
{
    return weir_group_spawn(group, succeed, NULL);
}

static int fill_group(void *group)
{
    int admitted = 0;
    while (try_to_add_member(group, succeed, NULL) == 0)
        admitted++;
    return admitted;
}

/* A pool this large mints permits ahead when its spawners meet. */
TEST(admission, rival_spawners_fill_a_large_pool_exactly)
{
    enum { WORKERS = 40, CAPACITY = 1001 };
    weir_pool *pool = make_bounded_pool(WORKERS, CAPACITY);
    occupation busy;
    occupy_workers(&busy, pool, WORKERS);
    outside_thread threads[PRODUCERS];
    for (int i = 0; i < PRODUCERS; i++)
        start_thread(&threads[i], fill_group, busy.group);
    int admitted = WORKERS;
    for (int i = 0; i < PRODUCERS; i++)
        admitted += join_thread(&threads[i]);
    CHECK_EQ(admitted, CAPACITY);
    release_workers(&busy);
    CHECK_EQ(settled_stats(pool).peak_outstanding, CAPACITY);
    destroy_pool(pool);
}

POOL_TEST(admission, the_default_capacity_is_16384_queued_or_running)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    int admitted = workers;
    while (try_to_add_member(busy.group, succeed, NULL) == 0)
        admitted++;
    CHECK_EQ(admitted, 16384);
    release_workers(&busy);
    destroy_pool(pool);
}

POOL_TEST(admission, suspended_tasks_count_until_they_end)
{
    weir_pool *pool = make_bounded_pool(workers, 10);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(group, 9, sleep_until_cancelled, &started);
    weir_task *tenth = spawn(pool, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 10);
    CHECK_EQ(try_to_add_member(group, must_not_run, NULL), -EAGAIN);

    /* The handle is not joined yet, and takes no room. */
    weir_task_cancel(tenth);
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    CHECK_EQ(weir_join(tenth), -ECANCELED);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

/* The capacity is large enough for permits to gather in batches, and no worker ever idles. */
POOL_TEST(admission, one_free_permit_reaches_a_waiting_submitter)
{
    weir_pool *pool = make_bounded_pool(workers, 4096);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *waiter = spawn(pool, acquire_permit, semaphore);
    hold_until_suspended(pool, 1);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    CHECK_EQ(fill_group(busy.group), 4096 - 1 - workers);
    outside_thread submitter;
    start_blocked_thread(&submitter, add_member, busy.group);
    weir_semaphore_release(semaphore);
    CHECK_EQ(join_thread(&submitter) | weir_join(waiter), 0);
    release_workers(&busy);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

TEST(admission, the_peak_is_never_more_than_were_spawned)
{
    enum { TASKS = 130 };
    weir_pool *pool = make_pool(32);
    weir_group *group = make_sharing_group(pool);
    counter started = 0;
    spawn_members(group, TASKS, sleep_until_cancelled, &started);
    CHECK_EQ(stats_of(pool).peak_outstanding, TASKS);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    CHECK_EQ(stats_of(pool).peak_outstanding, TASKS);
    destroy_pool(pool);
}

typedef struct {
    weir_pool *pool;
    counter *served;
    int place;
} customer;

static int expect_own_turn(void *arg)
{
    customer *self = arg;
    CHECK_EQ(count_up(self->served), self->place + 1);
    return 0;
}

static int queue_up(void *arg)
{
    customer *self = arg;
    return run_as_task(self->pool, expect_own_turn, self);
}

POOL_TEST(admission, waiting_submitters_are_served_in_order)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    occupation busy;
    occupy_workers(&busy, pool, 1);
    counter served = 0;
    customer customers[7];
    outside_thread threads[6];
    for (int i = 0; i < LENGTH_OF(customers); i++)
        customers[i] = (customer){pool, &served, i};
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_blocked_thread(&threads[i], queue_up, &customers[i]);
    release_workers(&busy);
    /* One who arrives just as room appears still comes last. */
    CHECK_EQ(queue_up(&customers[6]), 0);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    destroy_pool(pool);
}

static int yield_then_count(void *count)
{
    return weir_yield() | count_call(count);
}

static int spawn_in_a_loop(void *count)
{
    run_members(NULL, 2000, yield_then_count, count);
    return 0;
}

POOL_TEST(admission, a_task_that_spawns_in_a_loop_is_held_back)
{
    weir_pool *pool = make_bounded_pool(workers, 16);
    counter ended = 0;
    CHECK_EQ(run_as_task(pool, spawn_in_a_loop, &ended), 0);
    CHECK_EQ(count_of(&ended), 2000);
    CHECK_LE(stats_of(pool).peak_outstanding, 16 + DEFAULT_OVERDRAFT);
    destroy_pool(pool);
}

typedef struct {
    int height;
    counter *nodes;
} task_tree;

static int spawn_two_and_join(void *arg)
{
    const task_tree *tree = arg;
    count_up(tree->nodes);
    if (tree->height == 0)
        return 0;
    task_tree child = {tree->height - 1, tree->nodes};
    weir_task *left = spawn(NULL, spawn_two_and_join, &child);
    weir_task *right = spawn(NULL, spawn_two_and_join, &child);
    return weir_join(left) | weir_join(right);
}

POOL_TEST(admission, trees_are_never_held_and_stay_near_their_depth)
{
    enum { HEIGHT = 9, ROOTS = 4 };
    for (size_t capacity = 1; capacity <= ROOTS; capacity *= 2) {
        weir_pool *pool = make_bounded_pool(workers, capacity);
        counter nodes = 0;
        run_members(pool, ROOTS, spawn_two_and_join, &(task_tree){HEIGHT, &nodes});
        CHECK_EQ(count_of(&nodes), ROOTS * ((2 << HEIGHT) - 1));
        weir_stats stats = stats_of(pool);
        CHECK_LE(1, stats.over_capacity);
        CHECK_LE(stats.peak_outstanding, (size_t)(workers + 1) * 4 * 2 * (HEIGHT + 1) + capacity);
        destroy_pool(pool);
    }
}

typedef struct {
    const context *where;
    weir_pool *pool;
} nesting;

static int spawn_and_join(void *pool)
{
    return run_as_task(pool, fail, NULL);
}

static int spawn_from_context(void *arg)
{
    const nesting *nest = arg;
    return run_in(nest->where, nest->pool, spawn_and_join, nest->pool);
}

POOL_TEST(admission, a_spawn_from_any_work_of_a_full_pool_gets_in)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    FOR_EACH (context, where, contexts)
        CHECK_EQ(run_as_task(pool, spawn_from_context, &(nesting){where, pool}), FAILURE);
    destroy_pool(pool);
}

static int spawn_from_body(int64_t index, void *gate)
{
    (void)index;
    return run_as_task(NULL, count_call, gate);
}

POOL_TEST(admission, a_spawn_from_an_outside_threads_loop_is_nested_too)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    latch gate = 0;
    weir_task *filler = spawn(pool, await_latch, &gate);
    CHECK_EQ(weir_for(0, 10, spawn_from_body, &gate, &(weir_for_options){.pool = pool}), 0);
    CHECK_EQ(weir_join(filler), 0);
    destroy_pool(pool);
}

static int spawn_as_second_half(void *gate)
{
    return spawn_from_body(0, gate);
}

static int fork_a_spawner(void *gate)
{
    return weir_both(succeed, NULL, spawn_as_second_half, gate);
}

POOL_TEST(admission, and_so_is_one_from_the_half_of_its_fork_that_no_worker_took)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    latch gate = 0;
    weir_task *filler = spawn(pool, await_latch, &gate);
    CHECK_EQ(weir_run(pool, fork_a_spawner, &gate), 0);
    CHECK_EQ(weir_join(filler), 0);
    destroy_pool(pool);
}

typedef struct {
    weir_pool *here, *there;
    int strokes;
} rally;

static int return_the_ball(void *arg)
{
    const rally *ball = arg;
    rally back = {ball->there, ball->here, ball->strokes - 1};
    return ball->strokes == 0 ? FAILURE : run_as_task(ball->there, return_the_ball, &back);
}

POOL_TEST(admission, two_full_pools_may_spawn_into_each_other)
{
    rally ball = {make_bounded_pool(workers, 1), make_bounded_pool(workers, 1), 20};
    CHECK_EQ(return_the_ball(&ball), FAILURE);
    destroy_pool(ball.here);
    destroy_pool(ball.there);
}

static int consume(void *channel)
{
    int item = 0;
    int sum = 0;
    while (weir_channel_receive(channel, &item, WEIR_FOREVER) == 0)
        sum += item;
    return sum;
}

static int supply(void *channel)
{
    for (int item = 1; item <= 10; item++)
        CHECK_EQ(weir_channel_send(channel, &item, WEIR_FOREVER), 0);
    weir_channel_close(channel);
    return 0;
}

static int spawn_consumer_then_supplier(void *channel)
{
    weir_task *consumer = spawn(NULL, consume, channel);
    CHECK_EQ(run_as_task(NULL, supply, channel), 0);
    return weir_join(consumer);
}

POOL_TEST(admission, siblings_that_need_each_other_finish_at_capacity_one)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    weir_channel *channel = make_channel(sizeof(int), 1);
    CHECK_EQ(run_as_task(pool, spawn_consumer_then_supplier, channel), 55);
    weir_channel_destroy(channel);
    destroy_pool(pool);
}

static int join_an_acquirer(void *semaphore)
{
    return run_as_task(NULL, acquire_permit, semaphore);
}

static int spawn_waiter_then_releaser(void *semaphore)
{
    weir_task *waiter = spawn(NULL, join_an_acquirer, semaphore);
    CHECK_EQ(run_as_task(NULL, release_permit, semaphore), 0);
    return weir_join(waiter);
}

POOL_TEST(admission, so_do_cousins)
{
    weir_pool *pool = make_bounded_pool(workers, 1);
    weir_semaphore *semaphore = make_semaphore(0);
    CHECK_EQ(run_as_task(pool, spawn_waiter_then_releaser, semaphore), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

POOL_TEST(admission, a_task_that_arrives_as_the_last_worker_falls_asleep_runs)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS; round++) {
        /* Gaps on either side of the time for which a worker spins. */
        for (int gaps = round % 5; gaps > 0; gaps--)
            stagger(round);
        CHECK_EQ(run_as_task(pool, return_int_at, &round), round);
    }
    destroy_pool(pool);
}
