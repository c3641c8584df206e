/* fork.c: the results of weir_both, weir_fork and weir_reclaim, at any width or depth. */
#include "contexts.h"
#include "process.h"

POOL_TEST(fork, computes_a_tree_from_anywhere)
{
    run_everywhere(workers, fork_a_tree, NULL);
}

typedef struct {
    int status;
    int calls;
} side;

static int run_side(void *arg)
{
    side *self = arg;
    self->calls++;
    return self->status;
}

static int try_each_pair_of_statuses(void *unused)
{
    (void)unused;
    static const int statuses[] = {0, FAILURE, -ECANCELED, INT_MIN};
    for (int i = 0; i < LENGTH_OF(statuses) * LENGTH_OF(statuses); i++) {
        side a = {.status = statuses[i / LENGTH_OF(statuses)]};
        side b = {.status = statuses[i % LENGTH_OF(statuses)]};
        CHECK_EQ(weir_both(run_side, &a, run_side, &b), a.status != 0 ? a.status : b.status);
        CHECK_EQ(a.calls, 1);
        CHECK_EQ(b.calls, 1);
    }
    return 0;
}

POOL_TEST(fork, both_sides_run_and_the_first_status_wins)
{
    run_everywhere(workers, try_each_pair_of_statuses, NULL);
}

static int fork_once_cancelled(void *ready)
{
    await_cancellation(ready);
    CHECK_EQ(try_each_pair_of_statuses(NULL), 0);
    return -ECANCELED;
}

POOL_TEST(fork, both_sides_run_even_if_cancelled)
{
    cancel_everywhere(workers, fork_once_cancelled);
}

typedef struct {
    weir_job job;
    side work;
} forked_side;

static void fork_side(forked_side *item, int status)
{
    item->work = (side){.status = status};
    weir_fork(&item->job, run_side, &item->work);
}

/* Whoever runs the job, it runs once and its result is its own. */
static void reclaim_side(forked_side *item)
{
    int status = weir_reclaim(&item->job) ? run_side(&item->work) : item->job.status;
    CHECK_EQ(status, item->work.status);
    CHECK_EQ(item->work.calls, 1);
}

typedef struct {
    int width;
    bool sleeps;
} fan;

static int fork_a_fan(void *arg)
{
    const fan *shape = arg;
    forked_side *items = calloc((size_t)shape->width, sizeof *items);
    if (items == NULL)
        return -ENOMEM;
    for (int i = 0; i < shape->width; i++)
        fork_side(&items[i], i);
    if (shape->sleeps)
        CHECK_EQ(sleep_briefly(NULL), 0);
    for (int i = shape->width - 1; i >= 0; i--)
        reclaim_side(&items[i]);
    free(items);
    return 0;
}

static int fork_fans_around_each_power_of_two(void *unused)
{
    (void)unused;
    for (int power = 2; power <= TEST_SCALE(16384, 4096); power *= 2) {
        for (int width = power - 1; width <= power + 1; width++)
            CHECK_EQ(fork_a_fan(&(fan){.width = width, .sleeps = width % 3 == 0}), 0);
    }
    return 0;
}

static void run_as_task_and_as_external(int workers, weir_fn *fn, void *arg)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(run_as_task(pool, fn, arg), 0);
    CHECK_EQ(weir_run(pool, fn, arg), 0);
    destroy_pool(pool);
}

POOL_TEST(fork, a_full_deque_loses_nothing)
{
    run_as_task_and_as_external(workers, fork_fans_around_each_power_of_two, NULL);
}

POOL_TEST(fork, a_million_may_be_outstanding)
{
    run_as_task_and_as_external(workers, fork_a_fan, &(fan){.width = TEST_SCALE(1000000, 30000)});
}

static int weigh_outstanding_forks(void *unused)
{
    (void)unused;
    static forked_side items[TEST_SCALE(100000, 1000)];
    int64_t before = heap_in_use();
    for (int i = 0; i < LENGTH_OF(items); i++)
        fork_side(&items[i], i);
    /* The pool's threads may start meanwhile, which takes a few kilobytes. */
    CHECK_LE(heap_in_use() - before, 10000);
    CHECK_EQ(stats_of(NULL).outstanding, 1);
    for (int i = LENGTH_OF(items) - 1; i >= 0; i--)
        reclaim_side(&items[i]);
    return 0;
}

TEST(fork, takes_neither_memory_nor_capacity)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 1, .capacity = 1});
    CHECK_EQ(run_as_task(pool, weigh_outstanding_forks, NULL), 0);
    CHECK_EQ(stats_of(pool).over_capacity, 0);
    destroy_pool(pool);
}

enum { DEPTH = sizeof(void *) == 4 ? 2000 : TEST_SCALE(20000, 4000) };

typedef struct {
    bool on_the_left;
    int depth;
    counter leaves;
} spine;

static int descend(void *arg)
{
    spine *tree = arg;
    if (tree->depth++ == DEPTH)
        return 0;
    return tree->on_the_left ? weir_both(descend, tree, count_call, &tree->leaves)
                             : weir_both(count_call, &tree->leaves, descend, tree);
}

static int descend_each_way(void *unused)
{
    (void)unused;
    for (int left = 0; left < 2; left++) {
        spine tree = {.on_the_left = left};
        CHECK_EQ(descend(&tree), 0);
        CHECK_EQ(count_of(&tree.leaves), DEPTH);
    }
    return 0;
}

POOL_TEST(fork, recursion_may_be_twenty_thousand_deep)
{
    run_as_task_and_as_external(workers, descend_each_way, NULL);
}

static int fork_and_wait_in_turn(void *tickets)
{
    int ticket = count_up(tickets);
    for (int round = 0; round < 10; round++) {
        forked_side older;
        forked_side newer;
        fork_side(&older, ticket);
        CHECK_EQ(weir_sleep(WEIR_US(50) * (ticket % 5)), 0);
        fork_side(&newer, -ticket);
        CHECK_EQ(weir_yield(), 0);
        reclaim_side(&newer);
        CHECK_EQ(weir_yield(), 0);
        reclaim_side(&older);
    }
    return 0;
}

POOL_TEST(fork, tasks_that_fork_and_then_sleep_each_reclaim_their_own_job)
{
    weir_pool *pool = make_pool(workers);
    counter tickets = 0;
    run_members(pool, 50, fork_and_wait_in_turn, &tickets);
    CHECK_EQ(count_of(&tickets), 50);
    destroy_pool(pool);
}

static int race_thieves_for_one_job(void *unused)
{
    (void)unused;
    for (int round = 0; round < RACE_ROUNDS; round++) {
        forked_side item;
        fork_side(&item, round);
        stagger(round);
        reclaim_side(&item);
    }
    return 0;
}

POOL_TEST(fork, a_job_runs_once_when_reclaim_races_with_thieves)
{
    run_as_task_and_as_external(workers, race_thieves_for_one_job, NULL);
}

typedef struct {
    int height;
    counter *leaves;
} sleepy_tree;

static int sleep_in_each_leaf(void *arg)
{
    const sleepy_tree *tree = arg;
    if (tree->height == 0) {
        pthread_t thread = pthread_self();
        CHECK_EQ(sleep_briefly(NULL), 0);
        CHECK(pthread_equal(thread, pthread_self()));
        return count_call(tree->leaves);
    }
    sleepy_tree child = {tree->height - 1, tree->leaves};
    return weir_both(sleep_in_each_leaf, &child, sleep_in_each_leaf, &child);
}

POOL_TEST(fork, jobs_may_wait_whatever_the_capacity)
{
    static const size_t capacities[] = {1, 3, 0};
    for (int i = 0; i < LENGTH_OF(capacities); i++) {
        weir_pool *pool =
            make_pool_with((weir_pool_options){.workers = workers, .capacity = capacities[i]});
        counter leaves = 0;
        sleepy_tree tree = {6, &leaves};
        run_members(pool, 2, sleep_in_each_leaf, &tree);
        CHECK_EQ(weir_run(pool, sleep_in_each_leaf, &tree), 0);
        CHECK_EQ(count_of(&leaves), 3 * 64);
        destroy_pool(pool);
    }
}

/* The parentheses avoid the macros, as another language's binding does. */
static int call_the_exported_forms(void *unused)
{
    counter calls = 0;
    weir_job job;
    (weir_fork)(&job, count_call, &calls);
    CHECK_EQ((weir_both)(fork_a_tree, NULL, fail, NULL), FAILURE);
    CHECK_EQ((weir_reclaim)(&job) ? count_call(&calls) : job.status, 0);
    CHECK_EQ(count_of(&calls), 1);
    return succeed(unused);
}

POOL_TEST(fork, the_exported_functions_work_as_the_inline_forms_do)
{
    run_as_task_and_as_external(workers, call_the_exported_forms, NULL);
}
