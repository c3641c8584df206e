/* group.c: what a group's wait covers, and who may call it. */
#include "contexts.h"
#include "process.h"

static int sleep_then_count(void *count)
{
    return sleep_briefly(NULL) | count_call(count);
}

static int fill_and_drain_twice(void *unused)
{
    weir_group *group = NULL;
    CHECK_EQ(weir_group_create(&group, NULL), 0);
    CHECK_EQ(weir_group_wait(group), 0);
    counter ended = 0;
    spawn_members(group, 20, sleep_then_count, &ended);
    CHECK_EQ(weir_group_wait(group), 0);
    CHECK_EQ(count_of(&ended), 20);
    spawn_members(group, 20, sleep_then_count, &ended);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&ended), 40);
    return succeed(unused);
}

POOL_TEST(group, may_be_filled_and_waited_for_repeatedly_from_anywhere)
{
    run_everywhere(workers, fill_and_drain_twice, NULL);
}

typedef struct {
    weir_group *group;
    counter *visited;
    int depth;
} page;

static int crawl(void *arg)
{
    page link = *(const page *)arg;
    if (count_up(link.visited) % 16 == 0)
        CHECK_EQ(weir_yield(), 0);
    link.depth--;
    for (int i = 0; i < 3 && link.depth >= 0; i++) {
        submit_member((weir_task_spec){
            .fn = crawl, .arg = &link, .arg_size = sizeof link, .group = link.group});
    }
    return 0;
}

static void expect_whole_crawl(weir_pool_options pool_options, weir_group_options options)
{
    options.pool = make_pool_with(pool_options);
    counter visited = 0;
    page first = {make_group(options), &visited, 5};
    spawn_members(first.group, 1, crawl, &first);
    CHECK_EQ(weir_group_destroy(first.group), 0);
    CHECK_EQ(count_of(&visited), 1 + 3 + 9 + 27 + 81 + 243);
    destroy_pool(options.pool);
}

POOL_TEST(group, the_wait_covers_members_that_members_spawn)
{
    expect_whole_crawl((weir_pool_options){.workers = workers}, (weir_group_options){0});
}

POOL_TEST(group, a_crawl_cannot_deadlock_on_capacity_limit_or_backlog)
{
    weir_pool_options tight = {.workers = workers, .capacity = 1};
    expect_whole_crawl(tight, (weir_group_options){0});
    expect_whole_crawl(tight, (weir_group_options){.limit = 1, .backlog = 1});
    expect_whole_crawl(tight, (weir_group_options){.limit = 3, .backlog = 2});
    expect_whole_crawl(tight, (weir_group_options){.rate = 1e6, .backlog = 1});
}

static int wait_for_group(void *group)
{
    return weir_group_wait(group);
}

static int fail_when_open(void *gate)
{
    await_open(gate);
    return FAILURE;
}

POOL_TEST(group, every_waiting_thread_and_task_returns_with_the_result)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    latch gate = 0;
    spawn_members(group, 1, fail_when_open, &gate);
    weir_task *task = spawn(pool, wait_for_group, group);
    outside_thread threads[2];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_blocked_thread(&threads[i], wait_for_group, group);
    open_latch(&gate);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), FAILURE);
    CHECK_EQ(weir_join(task), FAILURE);
    CHECK_EQ(weir_group_destroy(group), FAILURE);
    destroy_pool(pool);
}

typedef struct {
    const context *where;
    weir_pool *pool;
    weir_group *group;
} insider;

static int wait_for_own_group(void *group)
{
    CHECK_EQ(weir_group_wait(group), -EDEADLK);
    CHECK_EQ(weir_group_destroy(group), -EDEADLK);
    return 0;
}

static int wait_from_context(void *arg)
{
    const insider *member = arg;
    return run_in(member->where, member->pool, wait_for_own_group, member->group);
}

POOL_TEST(group, a_member_that_waits_for_it_is_refused_and_the_group_lives_on)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    FOR_EACH (context, where, contexts) {
        /* A member's lone task is no member, and might outlive it. */
        if (where->outer == call_in_task)
            continue;
        insider member = {where, pool, group};
        spawn_members(group, 1, wait_from_context, &member);
        CHECK_EQ(weir_group_wait(group), 0);
    }
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

static int expect_five_workers(void *unused)
{
    CHECK_EQ(weir_pool_workers(NULL), 5);
    return succeed(unused);
}

static int add_a_member(void *group)
{
    return weir_group_spawn(group, expect_five_workers, NULL);
}

POOL_TEST(group, members_run_in_its_pool_whoever_spawns_them)
{
    weir_pool *pool = make_pool(5);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    run_everywhere(workers, add_a_member, group);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(settled_stats(pool).completed, LENGTH_OF(contexts));
    destroy_pool(pool);
}

typedef struct {
    int depth, limit;
    counter *reached;
} nest;

static int nest_groups(void *arg)
{
    nest inner = *(const nest *)arg;
    count_up(inner.reached);
    if (--inner.depth == 0)
        return FAILURE;
    weir_group *group = make_group((weir_group_options){.limit = inner.limit});
    spawn_members(group, 1, nest_groups, &inner);
    return weir_group_destroy(group);
}

POOL_TEST(group, may_be_nested_16000_deep_with_or_without_limits)
{
    enum { DEPTH = TEST_SCALE(16000, 1000) };
    weir_pool *pool = make_pool(workers);
    for (int limit = 0; limit <= 2; limit += 2) {
        counter reached = 0;
        nest outermost = {DEPTH, limit, &reached};
        CHECK_EQ(join_without_helping(spawn(pool, nest_groups, &outermost)), FAILURE);
        CHECK_EQ(count_of(&reached), DEPTH);
    }
    destroy_pool(pool);
}
