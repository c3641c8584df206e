/* group_trees.c: a group's waiter finds its members wherever they are queued, and hides none. */
#include "fixtures.h"

typedef struct {
    weir_priority priority;
    int depth, fan_out;
    counter *leaves;
} branch;

static int grow_branch(void *arg)
{
    branch child = *(const branch *)arg;
    if (child.depth-- == 0)
        return count_call(child.leaves);
    weir_group *group = make_group((weir_group_options){0});
    for (int i = 0; i < child.fan_out; i++)
        submit_member(
            (weir_task_spec){grow_branch, &child, .group = group, .priority = child.priority});
    return weir_group_destroy(group);
}

/* Breadth first, it would take a thread for each branch. */
POOL_TEST(group_trees, take_few_threads_at_any_priority)
{
    enum { DEPTH = 12 };
    weir_pool *pool = make_pool(workers);
    for (weir_priority priority = WEIR_LOW; priority <= WEIR_HIGH; priority++) {
        counter leaves = 0;
        CHECK_EQ(run_as_task(pool, grow_branch, &(branch){priority, DEPTH, 2, &leaves}), 0);
        CHECK_EQ(count_of(&leaves), 1 << DEPTH);
    }
    CHECK_LE(stats_of(pool).peak_threads, 40 * workers);
    destroy_pool(pool);
}

typedef struct {
    weir_group *group;
    latch successor_ran;
} trio;

static int add_urgent_member(void *arg)
{
    trio *tasks = arg;
    submit_member((weir_task_spec){await_latch, &tasks->successor_ran, .group = tasks->group,
                                   .priority = WEIR_HIGH});
    return 0;
}

static int wait_for_trio(void *unused)
{
    (void)unused;
    trio tasks = {.group = make_group((weir_group_options){0})};
    weir_task *first = submit((weir_task_spec){add_urgent_member, &tasks, .group = tasks.group});
    submit_member((weir_task_spec){count_call, &tasks.successor_ran, .group = tasks.group,
                                   .after = &first, .after_count = 1});
    return weir_group_destroy(tasks.group) | weir_join(first);
}

POOL_TEST(group_trees, an_urgent_member_may_wait_for_one_that_has_just_become_ready)
{
    run_in_new_pool(workers, wait_for_trio, NULL);
}

static int use_group_as_body(int64_t index, void *unused)
{
    (void)index;
    run_members(NULL, 1, succeed, unused);
    hold_briefly();
    return 0;
}

static int loop_in_pool(void *pool)
{
    return weir_for(0, 64, use_group_as_body, NULL, &(weir_for_options){.pool = pool});
}

static int wait_for_loop_elsewhere(void *other_pool)
{
    weir_group *group = make_group((weir_group_options){0});
    spawn_members(group, 1, loop_in_pool, other_pool);
    await_briefly();
    return weir_group_destroy(group);
}

/* The waiter must not take the larger pool's workers for its own. */
POOL_TEST(group_trees, may_span_pools)
{
    weir_pool *pool = make_pool(workers), *larger = make_pool(16);
    for (int round = 0; round < 20; round++)
        CHECK_EQ(run_as_task(pool, wait_for_loop_elsewhere, larger), 0);
    destroy_pool(larger);
    destroy_pool(pool);
}

enum { WIDE_BRANCHES = TEST_SCALE(60, 20) };

/* The branches lie on top of enough other members to fill the deque. */
static int grow_wide_branches(void *arg)
{
    weir_group *group = make_group((weir_group_options){0});
    spawn_members(group, ((const branch *)arg)->fan_out, succeed, NULL);
    spawn_members(group, WIDE_BRANCHES, grow_branch, arg);
    return weir_group_destroy(group);
}

/* Each group has more members than a deque has cells. */
POOL_TEST(group_trees, take_few_threads_however_wide)
{
    enum { WIDTH = 1200 };
    weir_pool *pool = make_pool(workers);
    counter leaves = 0;
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, 1, grow_wide_branches, &(branch){WEIR_NORMAL, 1, WIDTH, &leaves});
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&leaves), WIDTH * WIDE_BRANCHES);
    CHECK_LE(stats_of(pool).peak_threads, 8 * workers);
    destroy_pool(pool);
}
