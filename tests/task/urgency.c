/* urgency.c: WEIR_HIGH flows to what its work needs. Ordinary tasks keep every worker until the
 * urgent one has ended, so only work that is urgent too can start, and a breach is a hang. */
#include "fixtures.h"

static void run_urgently(int workers, weir_fn *fn, void *arg)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    weir_task_spec spec = {.fn = fn, .arg = arg, .pool = pool, .priority = WEIR_HIGH};
    CHECK_EQ(join_without_helping(submit(spec)), 0);
    release_workers(&busy);
    destroy_pool(pool);
}

static int meet_another(void *arrived)
{
    count_up(arrived);
    compute_until_count(arrived, 2);
    return 0;
}

static int meet_a_fork(void *arrived)
{
    return weir_both(meet_another, arrived, meet_another, arrived);
}

static int meet_as_body(int64_t index, void *arrived)
{
    (void)index;
    return meet_another(arrived);
}

static int meet_a_lane(void *arrived)
{
    return weir_for(0, 2, meet_as_body, arrived, NULL);
}

/* Only one thread may overtake each worker, so a meeting needs two. */
static void meet_urgently(weir_fn *fn)
{
    for (int workers = 2; workers <= 8; workers += 6) {
        counter arrived = 0;
        run_urgently(workers, fn, &arrived);
    }
}

TEST(urgency, flows_to_forks)
{
    meet_urgently(meet_a_fork);
}

TEST(urgency, flows_to_lanes)
{
    meet_urgently(meet_a_lane);
}

static int await_a_child(void *unused)
{
    return join_without_helping(spawn(NULL, succeed, unused));
}

static int select_a_child(void *unused)
{
    weir_case ended = {.kind = WEIR_ENDED, .task = spawn(NULL, succeed, unused)};
    CHECK_EQ(weir_select(&ended, 1, WEIR_FOREVER), 0);
    return weir_join(ended.task);
}

/* The members share threads, so their joiner cannot run them. */
static int await_members(void *limit)
{
    weir_group *group =
        make_group((weir_group_options){.limit = *(const int *)limit, .share_threads = true});
    spawn_members(group, 3, succeed, NULL);
    return weir_group_destroy(group);
}

POOL_TEST(urgency, flows_to_an_awaited_task)
{
    run_urgently(workers, await_a_child, NULL);
    run_urgently(workers, select_a_child, NULL);
}

POOL_TEST(urgency, flows_to_the_members_of_an_awaited_group)
{
    run_urgently(workers, await_members, &(int){0});
    run_urgently(workers, await_members, &(int){1});
}

static int await_a_child_that_waits(void *unused)
{
    return join_without_helping(spawn(NULL, await_a_child, unused));
}

static int join_a_child_that_waits(void *unused)
{
    return run_as_task(NULL, await_a_child, unused);
}

POOL_TEST(urgency, flows_on_to_what_that_task_waits_for)
{
    run_urgently(workers, await_a_child_that_waits, NULL);
    run_urgently(workers, join_a_child_that_waits, NULL);
}

enum { CHAIN = 12 };

POOL_TEST(urgency, flows_back_along_handles_in_after)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    weir_task *chain[CHAIN];
    occupy_workers(&busy, pool, workers);
    for (int i = 0; i < CHAIN; i++)
        chain[i] = submit((weir_task_spec){.fn = succeed,
                                           .pool = pool,
                                           .priority = i == CHAIN - 1 ? WEIR_HIGH : WEIR_NORMAL,
                                           .after = i > 0 ? &chain[i - 1] : NULL,
                                           .after_count = i > 0});
    for (int i = CHAIN - 1; i >= 0; i--)
        CHECK_EQ(join_without_helping(chain[i]), 0);
    release_workers(&busy);
    destroy_pool(pool);
}

static void hurry_earlier_users(weir_pool *pool, int limit)
{
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
    counter ran = 0;
    weir_task_spec spec = {.fn = count_call, .arg = &ran, .group = group, .use_count = 1};
    spec.uses = &(weir_use){&ran, .writes = true};
    for (int i = 0; i < CHAIN; i++) {
        spec.priority = i == CHAIN - 1 ? WEIR_HIGH : WEIR_NORMAL;
        submit_member(spec);
    }
    hold_until_count(&ran, CHAIN);
    CHECK_EQ(weir_group_destroy(group), 0);
}

POOL_TEST(urgency, flows_back_along_uses)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    hurry_earlier_users(pool, 0);
    hurry_earlier_users(pool, 2);
    release_workers(&busy);
    destroy_pool(pool);
}

/* The awaited child shows that urgency has been handed on. */
static int spawn_one_and_await_another(void *bystander)
{
    *(weir_task **)bystander = spawn(NULL, succeed, NULL);
    CHECK_EQ(await_a_child(NULL), 0);
    return weir_sleep(WEIR_MS(5));
}

POOL_TEST(urgency, does_not_flow_to_a_task_that_is_only_spawned)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    weir_task *bystander = NULL;
    occupy_workers(&busy, pool, workers);
    weir_task_spec spec = {.fn = spawn_one_and_await_another, .arg = &bystander, .pool = pool};
    spec.priority = WEIR_HIGH;
    CHECK_EQ(join_without_helping(submit(spec)), 0);
    CHECK_EQ(weir_task_wait(bystander, 0), -ETIMEDOUT);
    release_workers(&busy);
    CHECK_EQ(weir_join(bystander), 0);
    destroy_pool(pool);
}
