/* deadlock.c: the dump alone tells which tasks of a planted deadlock wait for each other. */
#include "dumps.h"

#define LEFT "#[0-9]+ \"left\""
#define RIGHT "#[0-9]+ \"right\""

enum { BYSTANDERS = 20 };

struct side {
    weir_semaphore *first, *second;
    weir_task *other;
    counter *arrived;
    weir_time timeout;
};

/* Returns once `arrived` is 3, which the test makes it last. */
static void side_meet(struct side *side)
{
    count_up(side->arrived);
    await_count(side->arrived, 3);
    count_up(side->arrived);
}

static int take_both(void *arg)
{
    struct side *side = arg;
    CHECK_EQ(acquire_permit(side->first), 0);
    side_meet(side);
    return weir_semaphore_acquire(side->second, side->timeout);
}

static int take_one_and_await_other(void *arg)
{
    struct side *side = arg;
    CHECK_EQ(acquire_permit(side->first), 0);
    side_meet(side);
    return weir_task_wait(side->other, side->timeout);
}

/* Plants the two among tasks that merely queue behind them, and returns the dump. */
static char *dump_of_pair(int workers, weir_fn *left_fn, weir_fn *right_fn, weir_time timeout)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_semaphore *a = make_semaphore(1), *b = make_semaphore(1);
    counter arrived = 0;
    struct side left = {a, b, NULL, &arrived, WEIR_FOREVER},
                right = {b, a, NULL, &arrived, timeout};
    right.other =
        submit((weir_task_spec){.group = group, .fn = left_fn, .arg = &left, .name = "left"});
    left.other =
        submit((weir_task_spec){.group = group, .fn = right_fn, .arg = &right, .name = "right"});
    hold_until_count(&arrived, 2);
    spawn_members(group, BYSTANDERS, acquire_permit, a);
    count_up(&arrived);
    hold_until_count(&arrived, 5);
    hold_until_suspended(pool, BYSTANDERS + 2);

    char *text = dump_of(pool);
    weir_group_cancel(group);
    (void)weir_group_wait(group);
    (void)weir_join(left.other);
    (void)weir_join(right.other);
    (void)weir_group_destroy(group);
    weir_semaphore_destroy(a);
    weir_semaphore_destroy(b);
    destroy_pool(pool);
    return text;
}

static void check_names_the_pair(char *text)
{
    check_matches(text, 1, "^" LEFT ".*\n +waits for .*" RIGHT);
    check_matches(text, 1, "^" RIGHT ".*\n +waits for .*" LEFT);
    check_matches(text, 1, "^cycle");
    check_matches(text, 1,
                  "^cycle: (" LEFT " waits for " RIGHT ", which waits for " LEFT "|" RIGHT
                  " waits for " LEFT ", which waits for " RIGHT ")$");
    free(text);
}

POOL_TEST(deadlock, of_two_locks_taken_in_opposite_orders)
{
    check_names_the_pair(dump_of_pair(workers, take_both, take_both, WEIR_FOREVER));
}

POOL_TEST(deadlock, of_two_tasks_that_await_each_other)
{
    check_names_the_pair(
        dump_of_pair(workers, take_one_and_await_other, take_one_and_await_other, WEIR_FOREVER));
}

POOL_TEST(deadlock, of_a_holder_that_awaits_a_task_that_needs_its_lock)
{
    check_names_the_pair(dump_of_pair(workers, take_one_and_await_other, take_both, WEIR_FOREVER));
}

POOL_TEST(deadlock, is_not_claimed_when_a_timeout_will_end_it)
{
    char *text = dump_of_pair(workers, take_both, take_both, AN_HOUR);
    check_matches(text, 1, "^" RIGHT ".*\n +waits for semaphore .*held by " LEFT);
    check_matches(text, 0, "^cycle");
    free(text);
}

static int hold_and_own_a_taker(void *lock)
{
    CHECK_EQ(acquire_permit(lock), 0);
    weir_group *group = make_group((weir_group_options){0});
    submit_member(
        (weir_task_spec){.group = group, .fn = acquire_permit, .arg = lock, .name = "right"});
    return weir_group_destroy(group);
}

POOL_TEST(deadlock, of_a_holder_and_a_member_of_its_group)
{
    weir_pool *pool = make_pool(workers);
    weir_semaphore *lock = make_semaphore(1);
    weir_task *task = submit(
        (weir_task_spec){.pool = pool, .fn = hold_and_own_a_taker, .arg = lock, .name = "left"});
    hold_until_suspended(pool, 2);
    check_names_the_pair(dump_of(pool));
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    weir_semaphore_destroy(lock);
    destroy_pool(pool);
}

static int borrow_and_sleep(void *semaphore)
{
    counter started = 0;
    CHECK_EQ(acquire_permit(semaphore), 0);
    weir_semaphore_release(semaphore);
    return sleep_until_cancelled(&started);
}

POOL_TEST(deadlock, blames_nobody_for_a_permit_that_was_released_or_lost)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_semaphore *lock = make_semaphore(1);
    spawn_members(group, 1, borrow_and_sleep, lock);
    hold_until_suspended(pool, 1);
    CHECK_EQ(run_as_task(pool, acquire_permit, lock), 0);
    /* One of these reuses the fiber of the task that kept the permit. */
    spawn_members(group, BYSTANDERS, acquire_permit, lock);
    hold_until_suspended(pool, BYSTANDERS + 1);
    char *text = dump_of(pool);
    check_matches(text, BYSTANDERS, "waits for semaphore");
    check_matches(text, 0, "held by|holds|^cycle");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    weir_semaphore_destroy(lock);
    destroy_pool(pool);
}

static weir_mutex mutexes[2];

static int lock_both_mutexes(void *arrived)
{
    int own = count_up(arrived) - 1;
    weir_mutex_lock(&mutexes[own]);
    count_up((counter *)arrived + 1);
    await_count((counter *)arrived + 1, 2);
    count_up((counter *)arrived + 2);
    weir_mutex_lock(&mutexes[1 - own]);
    return 0;
}

POOL_TEST(deadlock, of_two_mutexes_taken_in_opposite_orders)
{
    weir_pool *pool = make_pool(workers);
    counter steps[3] = {0};
    weir_task_spec spec = {.pool = pool, .fn = lock_both_mutexes, .arg = steps, .name = "left"};
    weir_task *left = submit(spec);
    spec.name = "right";
    weir_task *right = submit(spec);
    hold_until_count(&steps[2], 2);
    hold_until_suspended(pool, 2);
    char *text = dump_of(pool);
    check_matches(text, 2, "waits for mutex 0x[0-9a-f]+, held by #");
    check_matches(text, 2, "holds mutex 0x[0-9a-f]*[08]$");
    check_names_the_pair(text);
    weir_mutex_unlock(&mutexes[0]);
    weir_mutex_unlock(&mutexes[1]);
    CHECK_EQ(weir_join(left) | weir_join(right), 0);
    destroy_pool(pool);
}

static int await_a_condition(void *condition)
{
    weir_mutex_lock(&mutexes[0]);
    int status = weir_condition_wait(condition, &mutexes[0], WEIR_FOREVER);
    weir_mutex_unlock(&mutexes[0]);
    return status;
}

static int select_nothing(void *unused)
{
    return weir_select(unused, 0, WEIR_FOREVER);
}

POOL_TEST(deadlock, is_not_claimed_of_a_condition_or_a_select)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_condition condition = {0};
    spawn_members(group, 1, await_a_condition, &condition);
    spawn_members(group, 1, select_nothing, NULL);
    hold_until_suspended(pool, 2);
    char *text = dump_of(pool);
    check_matches(text, 1, "waits for condition 0x");
    check_matches(text, 1, "waits for a case of its select");
    check_matches(text, 0, "held by|^cycle");
    free(text);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}
