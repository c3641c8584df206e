/* crowding.c: while many parents are parked, tasks start in a serial program's order. */
#include "child.h"
#include "process.h"

#include <stdlib.h>

enum { PARENTS = TEST_SCALE(170, 100), SIBLINGS = 100 };

static int wait_with_timeout(void *task)
{
    return weir_task_wait(task, AN_HOUR);
}

static int select_task(void *task)
{
    return weir_select(&(weir_case){.kind = WEIR_ENDED, .task = task}, 1, WEIR_FOREVER);
}

static int wait_in_blocking_call(void *task)
{
    return weir_blocking(await_task, task);
}

typedef struct {
    weir_semaphore *semaphore;
    weir_task *child;
    weir_group *parents;
} crowd;

static crowd park_parents(weir_pool *pool, weir_fn *wait)
{
    crowd all = {make_semaphore(0), NULL, make_group((weir_group_options){.pool = pool})};
    all.child = spawn(pool, acquire_permit, all.semaphore);
    spawn_members(all.parents, PARENTS, wait, all.child);
    hold_until_suspended(pool, PARENTS + 1);
    return all;
}

static void release_parents(crowd all)
{
    release_permits(all.semaphore, 1);
    CHECK_EQ(weir_group_destroy(all.parents), 0);
    CHECK_EQ(weir_join(all.child), 0);
    weir_semaphore_destroy(all.semaphore);
}

typedef struct {
    weir_group *group;
    weir_priority priority;
    counter started, shallow_started, overtakers;
} brood;

static int start_shallow(void *arg)
{
    brood *all = arg;
    count_up(&all->shallow_started);
    count_up(&all->started);
    return 0;
}

static int start_deep(void *arg)
{
    brood *all = arg;
    if (count_of(&all->shallow_started) < SIBLINGS)
        count_up(&all->overtakers);
    count_up(&all->started);
    return 0;
}

static void submit_siblings(brood *all, weir_fn *fn)
{
    for (int count = 0; count < SIBLINGS; count++)
        submit_member(
            (weir_task_spec){.fn = fn, .arg = all, .group = all->group, .priority = all->priority});
}

static int submit_deep_siblings(void *all)
{
    submit_siblings(all, start_deep);
    return 0;
}

/* Returns how many children of another pool's task start before older tasks from outside. */
static int count_overtakers(weir_pool *pool, weir_priority priority)
{
    weir_pool *other = make_pool(1);
    brood all = {.group = make_group((weir_group_options){.pool = pool}), .priority = priority};
    occupation busy;
    occupy_workers(&busy, pool, 1);
    submit_siblings(&all, start_shallow);
    CHECK_EQ(join_without_helping(spawn(other, submit_deep_siblings, &all)), 0);
    release_workers(&busy);
    hold_until_count(&all.started, 2 * SIBLINGS);
    CHECK_EQ(weir_group_destroy(all.group), 0);
    destroy_pool(other);
    return count_of(&all.overtakers);
}

/* Only one worker has an order. A higher priority may overtake a lower one on a thread without a
 * worker, so each has a pool of its own, and the highest is not checked. */
static void check_order_beside_parents(weir_fn *wait)
{
    for (weir_priority priority = WEIR_LOW; priority <= WEIR_NORMAL; priority++) {
        weir_pool *pool = make_pool(1);
        crowd all = park_parents(pool, wait);
        CHECK_EQ(count_overtakers(pool, priority), SIBLINGS);
        release_parents(all);
        destroy_pool(pool);
        pool = make_pool(1);
        CHECK_EQ(count_overtakers(pool, priority), 0);
        destroy_pool(pool);
    }
}

TEST(crowding, deeper_tasks_start_first_only_while_many_parents_wait)
{
    check_order_beside_parents(await_task);
    check_order_beside_parents(select_task);
}

TEST(crowding, parents_in_blocking_calls_count)
{
    check_order_beside_parents(wait_in_blocking_call);
}

static weir_pool *host_pool;

static int wait_as_guest(void *task)
{
    return weir_join(spawn(host_pool, await_task, task));
}

/* With its workers busy, the other pool leaves each task to its joiner. */
TEST(crowding, parents_that_are_guests_of_another_pool_count)
{
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    host_pool = make_pool(0);
    occupation busy;
    occupy_workers(&busy, host_pool, weir_pool_workers(host_pool));
    check_order_beside_parents(wait_as_guest);
    release_workers(&busy);
    destroy_pool(host_pool);
}

enum { LINKS = TEST_SCALE(5000, 600) };

static weir_task *links[LINKS];
static weir_fn *wait_for_link;
static int links_ended;

static int follow_link(void *own)
{
    weir_task **link = own;
    int status = link == links ? 0 : wait_for_link(link[-1]);
    CHECK_EQ(links_ended++, link - links);
    return status;
}

static int make_chain(void *unused)
{
    (void)unused;
    links_ended = 0;
    for (int index = 0; index < LINKS; index++)
        CHECK_EQ(weir_spawn(NULL, follow_link, &links[index], &links[index]), 0);
    CHECK_EQ(wait_for_link(links[LINKS - 1]), 0);
    for (int index = 0; index < LINKS; index++)
        CHECK_EQ(weir_join(links[index]), 0);
    return 0;
}

typedef struct {
    int workers;
    weir_fn *program;
} trial;

/* The capacity makes a spawner of all the links wait too. */
static int run_trial(void *arg)
{
    const trial *plan = arg;
    weir_fn *waits[] = {await_task, wait_with_timeout, select_task};
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = plan->workers, .capacity = LINKS * 3 / 4});
#if !TEST_IS_INSTRUMENTED
    leave_room_for_threads(RLIMIT_AS, 1200);
#endif
    for (int kind = 0; kind < LENGTH_OF(waits); kind++) {
        wait_for_link = waits[kind];
        CHECK_EQ(run_on_pools_thread(pool, plan->program, NULL), 0);
    }
    destroy_pool(pool);
    return 0;
}

/* Newest first, every link would wait at once. */
POOL_TEST(crowding, a_chain_of_waits_for_older_siblings_may_be_longer_than_the_threads_allow)
{
    CHECK_EQ(run_in_child(run_trial, &(trial){workers, make_chain}), 0);
}

enum { PAIRS = LINKS / 3 };

static int consume(void *producer)
{
    return wait_for_link(*(weir_task **)producer);
}

static int run_consumers(void *unused)
{
    (void)unused;
    weir_group *group = make_group((weir_group_options){0});
    for (int index = 0; index < PAIRS; index++)
        spawn_members(group, 1, consume, &links[index]);
    return weir_group_destroy(group);
}

static int make_pairs(void *unused)
{
    for (weir_priority priority = WEIR_LOW; priority <= WEIR_NORMAL; priority++) {
        for (int index = 0; index < PAIRS; index++)
            links[index] = submit((weir_task_spec){.fn = succeed, .priority = priority});
        CHECK_EQ(run_as_task(NULL, run_consumers, unused), 0);
        for (int index = 0; index < PAIRS; index++)
            CHECK_EQ(weir_join(links[index]), 0);
    }
    return 0;
}

/* Deepest first, every consumer would wait at once. */
POOL_TEST(crowding, deeper_tasks_may_each_wait_for_a_shallower_one)
{
    CHECK_EQ(run_in_child(run_trial, &(trial){workers, make_pairs}), 0);
}

static int wait_for_uncle(void *uncle)
{
    run_members(NULL, LINKS, await_task, *(weir_task **)uncle);
    return 0;
}

static int spawn_uncle_and_parent(void *unused)
{
    (void)unused;
    weir_task *uncle = spawn(NULL, succeed, NULL);
    CHECK_EQ(run_as_task(NULL, wait_for_uncle, &uncle), 0);
    return weir_join(uncle);
}

TEST(crowding, a_task_that_many_deeper_ones_wait_for_goes_before_them)
{
    weir_pool *pool = make_pool(1);
    crowd all = park_parents(pool, await_task);
    CHECK_EQ(run_on_pools_thread(pool, spawn_uncle_and_parent, NULL), 0);
    release_parents(all);
    CHECK_LE(stats_of(pool).peak_threads, PARENTS + 100);
    destroy_pool(pool);
}

static int grow_in_blocking_call(void *depth);

static int await_two_children(void *depth)
{
    int below = *(const int *)depth - 1;
    if (below >= 0)
        run_members(NULL, 2, grow_in_blocking_call, &below);
    return 0;
}

static int grow_in_blocking_call(void *depth)
{
    return weir_blocking(await_two_children, depth);
}

/* Breadth first, each node would take a thread. */
POOL_TEST(crowding, a_tree_whose_parents_wait_in_blocking_calls_ends)
{
    enum { DEPTH = TEST_SCALE(12, 6) };
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 8});
    CHECK_EQ(run_as_task(pool, grow_in_blocking_call, &(int){DEPTH}), 0);
    CHECK_EQ(settled_stats(pool).completed, (2 << DEPTH) - 1);
    if (!TEST_IS_INSTRUMENTED)
        CHECK_LE(stats_of(pool).peak_threads, 3 << (DEPTH - 2));
    destroy_pool(pool);
}

static int wait_for_release(void *semaphore)
{
    weir_task *child = spawn(NULL, succeed, NULL);
    return weir_join(child) | acquire_permit(semaphore);
}

TEST(crowding, a_spawner_that_waits_in_another_way_counts)
{
    weir_pool *pool = make_pool(1);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_group *parents = make_group((weir_group_options){.pool = pool});
    spawn_members(parents, PARENTS, wait_for_release, semaphore);
    hold_until_suspended(pool, PARENTS);
    CHECK_EQ(count_overtakers(pool, WEIR_NORMAL), SIBLINGS);
    release_permits(semaphore, PARENTS);
    CHECK_EQ(weir_group_destroy(parents), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

static int stay_in_call(void *calls)
{
    gauge_enter(calls);
    hold_briefly();
    gauge_leave(calls);
    return 0;
}

static int make_nested_call(void *calls)
{
    return weir_blocking(stay_in_call, calls);
}

static int await_nested_calls(void *calls)
{
    run_members(NULL, 40, make_nested_call, calls);
    return 0;
}

static int make_outer_call(void *calls)
{
    return weir_blocking(await_nested_calls, calls);
}

POOL_TEST(crowding, calls_on_lent_places_keep_to_the_limit)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .blocking_threads = 2});
    gauge calls = {0};
    run_members(pool, 2, make_outer_call, &calls);
    CHECK_LE(count_of(&calls.peak), 2);
    destroy_pool(pool);
}

enum { LATECOMERS = 100 };

typedef struct {
    weir_group *group;
    weir_priority priority;
    weir_time step;
    latch has_begun;
    counter latecomers;
} relay;

/* Unless its priority is normal, it goes through an injector, which so always has a deeper task. */
static int pass_baton(void *arg)
{
    relay *race = arg;
    open_latch(&race->has_begun);
    for (weir_time end = weir_now() + race->step; weir_now() < end;)
        continue;
    if (count_of(&race->latecomers) < LATECOMERS)
        submit_member((weir_task_spec){
            .fn = pass_baton, .arg = race, .group = race->group, .priority = race->priority});
    return 0;
}

static int submit_latecomers(void *arg)
{
    relay *race = arg;
    for (int count = 0; count < LATECOMERS; count++)
        submit_member(
            (weir_task_spec){.fn = count_call,
                             .arg = &race->latecomers,
                             .group = race->group,
                             .priority = race->priority == WEIR_LOW ? WEIR_LOW : WEIR_NORMAL});
    return 0;
}

/* Nested ones come from another pool's task, and so go straight into the depth order. At one for
 * each of the crowd's periods, they would outlast the test's timeout. */
static void check_tasks_run_beside_relay(relay race, bool are_nested)
{
    weir_pool *pool = make_pool(1), *other = make_pool(1);
    crowd all = park_parents(pool, await_task);
    race.group = make_group((weir_group_options){.pool = pool});
    spawn_members(race.group, 1, pass_baton, &race);
    hold_until_open(&race.has_begun);
    CHECK_EQ(are_nested ? run_on_pools_thread(other, submit_latecomers, &race)
                        : submit_latecomers(&race),
             0);
    hold_until_count(&race.latecomers, LATECOMERS);
    CHECK_EQ(weir_group_destroy(race.group), 0);
    release_parents(all);
    destroy_pool(other);
    destroy_pool(pool);
}

/* The relay is too slow for its depth to wrap round. */
TEST(crowding, deeper_tasks_that_keep_coming_starve_none)
{
    check_tasks_run_beside_relay((relay){.priority = WEIR_LOW, .step = WEIR_MS(2)}, true);
}

TEST(crowding, urgent_tasks_that_keep_coming_starve_none)
{
    check_tasks_run_beside_relay((relay){.priority = WEIR_HIGH, .step = WEIR_US(1)}, true);
}

TEST(crowding, a_workers_own_tasks_that_keep_coming_starve_none)
{
    check_tasks_run_beside_relay((relay){.priority = WEIR_NORMAL, .step = WEIR_US(1)}, false);
}

static int submit_doomed_siblings(void *arg)
{
    brood *all = arg;
    for (int count = 0; count < SIBLINGS; count++)
        submit_member((weir_task_spec){.fn = must_not_run,
                                       .discard = count_discard,
                                       .arg = &all->started,
                                       .group = all->group});
    return 0;
}

POOL_TEST(crowding, cancelled_tasks_leave_the_order_while_the_workers_are_busy)
{
    weir_pool *pool = make_pool(workers), *other = make_pool(1);
    crowd parents = park_parents(pool, await_task);
    brood all = {.group = make_group((weir_group_options){.pool = pool})};
    occupation busy;
    occupy_workers(&busy, pool, workers);
    CHECK_EQ(join_without_helping(spawn(other, submit_doomed_siblings, &all)), 0);
    weir_group_cancel(all.group);
    hold_until_count(&all.started, SIBLINGS);
    release_workers(&busy);
    CHECK_EQ(weir_group_destroy(all.group), -ECANCELED);
    release_parents(parents);
    destroy_pool(other);
    destroy_pool(pool);
}
