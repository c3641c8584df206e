/* values.c: weir_with and weir_value. */
#include "child.h"
#include "contexts.h"
#include "process.h"

static const char keys[WEIR_MAX_VALUES + 1];
static char red, green, blue;

static int expect_first_key(void *value)
{
    CHECK_EQ(weir_value(&keys[0]), value);
    return 0;
}

static int hide_and_restore(void *unused)
{
    CHECK_EQ(weir_with(&keys[0], &blue, expect_first_key, &blue), 0);
    CHECK_EQ(weir_with(&keys[0], NULL, expect_first_key, NULL), 0);
    CHECK_EQ(weir_with(&keys[1], &green, expect_first_key, &red), 0);
    CHECK_EQ(weir_value(&keys[1]), NULL);
    CHECK_EQ(weir_value(NULL), NULL);
    return expect_first_key(&red) | succeed(unused);
}

TEST(values, the_innermost_wins_and_only_for_its_call)
{
    CHECK_EQ(weir_value(&keys[0]), NULL);
    CHECK_EQ(weir_with(&keys[0], &red, hide_and_restore, NULL), 0);
    CHECK_EQ(weir_with(&keys[0], &red, fail, NULL), FAILURE);
    CHECK_EQ(weir_value(&keys[0]), NULL);
    CHECK_EQ(weir_with(NULL, &red, must_not_run, NULL), -EINVAL);
    CHECK_EQ(weir_with(&keys[0], &red, NULL, NULL), -EINVAL);
}

static int expect_red_under_every_wrapper(void *unused)
{
    CHECK_EQ(weir_shield(expect_first_key, &red) | weir_within(AN_HOUR, expect_first_key, &red), 0);
    return hide_and_restore(unused);
}

static int expect_red_everywhere(void *workers)
{
    run_everywhere(*(const int *)workers, expect_red_under_every_wrapper, NULL);
    return 0;
}

POOL_TEST(values, they_reach_every_context)
{
    CHECK_EQ(weir_with(&keys[0], &red, expect_red_everywhere, &workers), 0);
    run_everywhere(workers, expect_first_key, NULL);
}

enum { LEVELS = 5, JOBS_A_LEVEL = 3 };

struct level {
    int depth;
    latch *all_are_forked;
    counter *checks;
};

static int expect_own_level(void *arg)
{
    const struct level *level = arg;
    hold_until_open(level->all_are_forked);
    CHECK_EQ(weir_value(&keys[0]), level);
    return count_call(level->checks);
}

/* Thieves take every job, most of which were still private when the next level began. */
static int fork_at_each_level(void *arg)
{
    struct level *level = arg, next = *level;
    weir_job jobs[JOBS_A_LEVEL];
    for (int i = 0; i < JOBS_A_LEVEL; i++)
        weir_fork(&jobs[i], expect_own_level, level);
    if (++next.depth < LEVELS) {
        CHECK_EQ(weir_with(&keys[0], &next, fork_at_each_level, &next), 0);
    } else {
        open_latch(level->all_are_forked);
        hold_until_count(level->checks, LEVELS * JOBS_A_LEVEL);
    }
    for (int i = JOBS_A_LEVEL - 1; i >= 0; i--)
        CHECK(!weir_reclaim(&jobs[i]));
    return 0;
}

static int fork_from_the_top(void *unused)
{
    (void)unused;
    latch all_are_forked = 0;
    counter checks = 0;
    struct level top = {0, &all_are_forked, &checks};
    return weir_with(&keys[0], &top, fork_at_each_level, &top);
}

TEST(values, a_stolen_job_has_those_of_the_place_where_it_was_forked)
{
    weir_pool *pool = make_pool(2);
    CHECK_EQ(run_as_task(pool, fork_from_the_top, NULL), 0);
    destroy_pool(pool);
}

struct latecomer {
    weir_group *group;
    latch released;
    counter checks;
};

static int check_late(void *arg)
{
    struct latecomer *late = arg;
    await_open(&late->released);
    count_up(&late->checks);
    return expect_first_key(&green);
}

static int spawn_late_check(void *arg)
{
    return weir_group_spawn(((struct latecomer *)arg)->group, check_late, arg);
}

static int make_limited_group(void *arg)
{
    ((struct latecomer *)arg)->group = make_group((weir_group_options){.limit = 2});
    return 0;
}

static int outlive_the_call(void *unused)
{
    struct latecomer late = {0};
    CHECK_EQ(weir_with(&keys[0], &red, make_limited_group, &late), 0);
    for (int i = 0; i < 10; i++)
        CHECK_EQ(weir_with(&keys[0], &green, spawn_late_check, &late), 0);
    /* This reuses the stack on which their value was first kept. */
    CHECK_EQ(weir_with(&keys[0], &blue, expect_first_key, &blue), 0);
    spawn_members(late.group, 4, expect_first_key, NULL);
    open_latch(&late.released);
    CHECK_EQ(weir_group_destroy(late.group), 0);
    CHECK_EQ(count_of(&late.checks), 10);
    return succeed(unused);
}

POOL_TEST(values, a_member_has_its_spawners_even_later_and_not_its_groups)
{
    run_in_new_pool(workers, outlive_the_call, NULL);
}

static void discard_expecting_red(void *count)
{
    CHECK_EQ(expect_first_key(&red), 0);
    count_up(count);
}

static int discard_a_task(void *workers)
{
    weir_pool *pool = make_pool(*(const int *)workers);
    occupation busy;
    counter discards = 0;
    occupy_workers(&busy, pool, *(const int *)workers);
    weir_task *task = submit((weir_task_spec){
        .pool = pool, .fn = must_not_run, .discard = discard_expecting_red, .arg = &discards});
    weir_task_cancel(task);
    release_workers(&busy);
    CHECK_EQ(weir_join(task), -ECANCELED);
    CHECK_EQ(count_of(&discards), 1);
    destroy_pool(pool);
    return 0;
}

POOL_TEST(values, discard_sees_them)
{
    CHECK_EQ(weir_with(&keys[0], &red, discard_a_task, &workers), 0);
}

static int keep_own_value_across_waits(void *own)
{
    for (int i = 0; i < 5; i++)
        CHECK_EQ(weir_yield() | sleep_briefly(NULL) | expect_first_key(own), 0);
    return 0;
}

static int take_own_value(void *unused)
{
    char own;
    return expect_first_key(unused) | weir_with(&keys[0], &own, keep_own_value_across_waits, &own);
}

POOL_TEST(values, tasks_that_wait_side_by_side_keep_their_own)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, 100, take_own_value, NULL);
    destroy_pool(pool);
}

static int expect_every_key(void *unused)
{
    for (int i = 0; i < WEIR_MAX_VALUES; i++)
        CHECK_EQ(weir_value(&keys[i]), &keys[i]);
    return succeed(unused);
}

static int add_keys_from(void *key)
{
    char *next = key;
    if (next < keys + WEIR_MAX_VALUES)
        return weir_with(next, next, add_keys_from, next + 1);
    CHECK_EQ(weir_with(next, next, must_not_run, NULL), -E2BIG);
    CHECK_EQ(weir_with(&keys[0], &red, expect_first_key, &red), 0);
    run_in_new_pool(1, expect_every_key, NULL);
    return expect_every_key(NULL);
}

TEST(values, a_key_past_the_limit_is_refused_but_one_that_hides_another_is_not)
{
    CHECK_EQ(add_keys_from((void *)keys), 0);
}

struct relay {
    weir_group *group;
    intptr_t legs_left;
};

static int run_leg(void *arg);

static int pass_the_baton(void *relay)
{
    return weir_group_spawn(((struct relay *)relay)->group, run_leg, relay);
}

static int run_leg(void *arg)
{
    struct relay *relay = arg;
    CHECK_EQ(weir_value(&keys[relay->legs_left % 2]), (void *)relay->legs_left);
    if (--relay->legs_left == 0)
        return 0;
    return weir_with(&keys[relay->legs_left % 2], (void *)relay->legs_left, pass_the_baton, relay);
}

POOL_TEST(values, a_long_relay_of_tasks_keeps_no_old_values)
{
    enum { LEGS = TEST_SCALE(100000, 2000) };
    weir_pool *pool = make_pool(workers);
    struct relay relay = {make_group((weir_group_options){.pool = pool}), LEGS};
    int64_t before = heap_in_use();
    CHECK_EQ(weir_with(&keys[LEGS % 2], (void *)(intptr_t)LEGS, pass_the_baton, &relay), 0);
    CHECK_EQ(weir_group_destroy(relay.group), 0);
    CHECK_EQ(relay.legs_left, 0);
    CHECK_LE(heap_in_use() - before, 1 << 20);
    destroy_pool(pool);
}

static int expect_red_in_a_new_pool(void *unused)
{
    run_in_new_pool(1, expect_first_key, &red);
    return succeed(unused);
}

static int fork_a_child(void *unused)
{
    return run_in_child(expect_red_in_a_new_pool, unused);
}

TEST(values, the_child_of_a_fork_keeps_them)
{
    CHECK_EQ(weir_with(&keys[0], &red, fork_a_child, NULL), 0);
}
