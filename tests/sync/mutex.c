/* mutex.c: weir_mutex and weir_condition. */
#include "child.h"
#include "contexts.h"
#include "process.h"

/* Each test has a process of its own. */
static weir_mutex mutex;
static weir_condition condition;
static int guarded; /* plain, so that TSan checks the ordering */

static int add_one(void *unused)
{
    weir_mutex_lock(&mutex);
    guarded++;
    weir_mutex_unlock(&mutex);
    return succeed(unused);
}

static void check_is_free(void)
{
    CHECK(weir_mutex_try_lock(&mutex));
    weir_mutex_unlock(&mutex);
}

enum { ADDITIONS = 2000 };

static int add_many(void *unused)
{
    for (int i = 0; i < ADDITIONS; i++) {
        if (i % 7 != 0 || !weir_mutex_try_lock(&mutex))
            weir_mutex_lock(&mutex);
        int seen = guarded;
        if (i % 500 == 0)
            CHECK_EQ(sleep_briefly(unused), 0);
        else if (i % 50 == 0)
            CHECK_EQ(weir_yield(), 0);
        guarded = seen + 1;
        weir_mutex_unlock(&mutex);
    }
    return 0;
}

POOL_TEST(mutex, it_excludes_tasks_and_threads_even_across_waits)
{
    weir_pool *pool = make_pool(workers);
    outside_thread threads[2];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], add_many, NULL);
    run_members(pool, 10, add_many, NULL);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(guarded, 12 * ADDITIONS);
    check_is_free();
    destroy_pool(pool);
}

static int unlock_soon(void *unused)
{
    CHECK_EQ(sleep_briefly(unused), 0);
    guarded++;
    weir_mutex_unlock(&mutex);
    return 0;
}

/* On one worker, the other task can unlock only if the waiter gives up that worker. */
static int wait_for_another_to_unlock(void *unused)
{
    int before = guarded;
    weir_mutex_lock(&mutex);
    CHECK(!weir_mutex_try_lock(&mutex));
    weir_task *unlocker = spawn(NULL, unlock_soon, unused);
    errno = EDOM;
    weir_mutex_lock(&mutex);
    CHECK_EQ(errno, EDOM);
    CHECK_EQ(guarded, before + 1);
    weir_mutex_unlock(&mutex);
    return weir_join(unlocker);
}

POOL_TEST(mutex, a_waiter_in_any_context_frees_its_worker_and_anyone_may_unlock)
{
    run_everywhere(workers, wait_for_another_to_unlock, NULL);
}

POOL_TEST(mutex, a_cancelled_waiter_goes_on_waiting)
{
    weir_pool *pool = make_pool(workers);
    weir_mutex_lock(&mutex);
    weir_task *waiter = spawn(pool, add_one, NULL);
    hold_until_suspended(pool, 1);
    weir_task_cancel(waiter);
    CHECK_EQ(weir_task_wait(waiter, WEIR_MS(2)), -ETIMEDOUT);
    weir_mutex_unlock(&mutex);
    CHECK_EQ(weir_join(waiter), 0);
    CHECK_EQ(guarded, 1);
    destroy_pool(pool);
}

static int take_turn(void *turn)
{
    weir_mutex_lock(&mutex);
    CHECK_EQ(guarded++, (intptr_t)turn);
    weir_mutex_unlock(&mutex);
    return 0;
}

POOL_TEST(mutex, waiters_are_served_in_order)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    weir_mutex_lock(&mutex);
    for (intptr_t turn = 0; turn < 10; turn++) {
        spawn_members(group, 1, take_turn, (void *)turn);
        hold_until_suspended(pool, (int)turn + 1);
    }
    weir_mutex_unlock(&mutex);
    CHECK_EQ(weir_group_destroy(group), 0);
    destroy_pool(pool);
}

/* It is never without the mutex for longer than it takes to lock it again. */
static int hog_the_mutex(void *unused)
{
    enum { WAITERS = 5 };
    weir_group *group = make_group((weir_group_options){0});
    weir_mutex_lock(&mutex);
    spawn_members(group, WAITERS, add_one, NULL);
    while (guarded < WAITERS) {
        CHECK_EQ(sleep_briefly(unused), 0);
        weir_mutex_unlock(&mutex);
        weir_mutex_lock(&mutex);
    }
    weir_mutex_unlock(&mutex);
    return weir_group_destroy(group);
}

POOL_TEST(mutex, a_holder_that_locks_again_at_once_starves_nobody)
{
    run_in_new_pool(workers, hog_the_mutex, NULL);
}

/* After its first sleep it never waits, and only ever finds the mutex free. */
static int poll_under_the_mutex(void *unused)
{
    weir_mutex_lock(&mutex);
    weir_task *adder = spawn(NULL, add_one, NULL);
    while (stats_of(NULL).suspended == 0)
        CHECK_EQ(sleep_briefly(unused), 0);
    while (guarded == 0) {
        weir_mutex_unlock(&mutex);
        weir_mutex_lock(&mutex);
    }
    weir_mutex_unlock(&mutex);
    return weir_join(adder);
}

POOL_TEST(mutex, a_woken_waiter_gets_its_turn_even_on_the_holders_thread)
{
    weir_pool *pool = make_pool_without_spares(workers);
    CHECK_EQ(run_as_task(pool, poll_under_the_mutex, NULL), 0);
    destroy_pool(pool);
}

struct shared {
    weir_mutex mutex;
    int users;
};

static int leave_and_free_if_last(void *arg)
{
    struct shared *shared = arg;
    weir_mutex_lock(&shared->mutex);
    bool is_last = --shared->users == 0;
    CHECK_EQ(weir_yield(), 0);
    weir_mutex_unlock(&shared->mutex);
    if (is_last)
        free(shared);
    return 0;
}

POOL_TEST(mutex, its_last_holder_may_free_it)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS / 4; round++) {
        struct shared *shared = calloc(1, sizeof *shared);
        CHECK(shared != NULL);
        shared->users = 3;
        run_members(pool, 3, leave_and_free_if_last, shared);
    }
    destroy_pool(pool);
}

/* ---- Conditions ---- */

static int await_signal(void *timeout)
{
    weir_mutex_lock(&mutex);
    int status = weir_condition_wait(&condition, &mutex, *(const weir_time *)timeout);
    CHECK(!weir_mutex_try_lock(&mutex));
    guarded += status == 0;
    weir_mutex_unlock(&mutex);
    return status;
}

static weir_time forever = WEIR_FOREVER;

static int time_out(void *unused)
{
    /* Nothing remembers a signal that found no waiter. */
    weir_condition_signal(&condition);
    weir_condition_broadcast(&condition);
    CHECK_EQ(await_signal(&(weir_time){0}), -ETIMEDOUT);
    CHECK_EQ(await_signal(&(weir_time){INT64_MIN}), -ETIMEDOUT);
    weir_time start = weir_now();
    CHECK_EQ(await_signal(&(weir_time){WEIR_US(300)}), -ETIMEDOUT);
    CHECK_LE(start + WEIR_US(300), weir_now());
    return succeed(unused);
}

POOL_TEST(condition, a_wait_times_out_with_the_mutex_held)
{
    run_everywhere(workers, time_out, NULL);
}

static int await_signal_until_cancelled(void *ready)
{
    open_latch(ready);
    CHECK_EQ(await_signal(&forever), -ECANCELED);
    return await_signal(&forever);
}

POOL_TEST(condition, every_cancellation_ends_a_wait_with_the_mutex_held)
{
    cancel_everywhere(workers, await_signal_until_cancelled);
    check_is_free();
}

static int loop_on_the_wait(void *status)
{
    weir_time timeout = *(int *)status == -ECANCELED ? WEIR_FOREVER : 0;
    while (guarded == 0)
        CHECK_EQ(weir_condition_wait(&condition, &mutex, timeout), *(int *)status);
    return 0;
}

static int loop_beside_a_producer(void *status)
{
    weir_mutex_lock(&mutex);
    guarded = 0;
    weir_task *producer = spawn(NULL, add_one, NULL);
    CHECK_EQ(weir_within(*(int *)status == -ECANCELED ? 0 : AN_HOUR, loop_on_the_wait, status), 0);
    weir_mutex_unlock(&mutex);
    return weir_join(producer);
}

POOL_TEST(condition, a_wait_that_ends_at_once_lets_others_take_the_mutex)
{
    run_everywhere(workers, loop_beside_a_producer, &(int){-ECANCELED});
    run_everywhere(workers, loop_beside_a_producer, &(int){-ETIMEDOUT});
}

/* A waiter may be suspended on the mutex, or on the condition, so only the mutex can tell. */
static int announce_and_await_signal(void *waiting)
{
    weir_mutex_lock(&mutex);
    count_up(waiting);
    int status = weir_condition_wait(&condition, &mutex, WEIR_FOREVER);
    guarded += status == 0;
    weir_mutex_unlock(&mutex);
    return status;
}

static weir_task *start_waiter(weir_pool *pool)
{
    counter waiting = 0;
    weir_task *task = spawn(pool, announce_and_await_signal, &waiting);
    spin_until_open(&waiting);
    weir_mutex_lock(&mutex);
    weir_mutex_unlock(&mutex);
    return task;
}

POOL_TEST(condition, a_signal_wakes_the_longest_waiter_and_a_broadcast_the_rest)
{
    weir_pool *pool = make_pool(workers);
    weir_task *waiters[6];
    for (int i = 0; i < LENGTH_OF(waiters); i++)
        waiters[i] = start_waiter(pool);
    weir_condition_signal(&condition);
    CHECK_EQ(weir_join(waiters[0]), 0);
    CHECK_EQ(weir_task_wait(waiters[1], WEIR_MS(2)), -ETIMEDOUT);
    weir_condition_broadcast(&condition);
    for (int i = 1; i < LENGTH_OF(waiters); i++)
        CHECK_EQ(weir_join(waiters[i]), 0);
    CHECK_EQ(guarded, LENGTH_OF(waiters));
    destroy_pool(pool);
}

static int signal_once(void *round)
{
    stagger((int)(intptr_t)round);
    weir_condition_signal(&condition);
    return 0;
}

POOL_TEST(condition, a_signal_that_races_with_a_cancel_is_not_lost)
{
    weir_pool *pool = make_pool(workers);
    for (intptr_t round = 0; round < RACE_ROUNDS / 4; round++) {
        weir_task *first = start_waiter(pool), *second = start_waiter(pool);
        weir_task *signaller = spawn(pool, signal_once, (void *)round);
        stagger((int)round * 3);
        weir_task_cancel(first);
        CHECK_EQ(weir_join(signaller), 0);
        if (weir_join(first) == 0)
            weir_task_cancel(second);
        (void)weir_join(second);
        CHECK_EQ(guarded, round + 1);
    }
    destroy_pool(pool);
}

enum { PLAYERS = 4, TURNS = 200 };

static int play_turns(void *joined)
{
    int own = count_up(joined) - 1;
    weir_mutex_lock(&mutex);
    for (int turn = 0; turn < TURNS; turn++) {
        while (guarded % PLAYERS != own)
            CHECK_EQ(weir_condition_wait(&condition, &mutex, WEIR_FOREVER), 0);
        guarded++;
        weir_condition_broadcast(&condition);
    }
    weir_mutex_unlock(&mutex);
    return 0;
}

POOL_TEST(condition, tasks_and_a_thread_take_turns)
{
    weir_pool *pool = make_pool(workers);
    counter joined = 0;
    outside_thread thread;
    start_thread(&thread, play_turns, &joined);
    run_members(pool, PLAYERS - 1, play_turns, &joined);
    CHECK_EQ(join_thread(&thread), 0);
    CHECK_EQ(guarded, PLAYERS * TURNS);
    destroy_pool(pool);
}

TEST(condition, bad_arguments_are_refused_and_change_nothing)
{
    CHECK_EQ(weir_condition_wait(&condition, &mutex, AN_HOUR), -EPERM);
    CHECK_EQ(weir_condition_wait(NULL, &mutex, AN_HOUR), -EINVAL);
    CHECK_EQ(weir_condition_wait(&condition, NULL, AN_HOUR), -EINVAL);
    CHECK(!weir_mutex_try_lock(NULL));
    weir_mutex_lock(NULL);
    weir_mutex_unlock(NULL);
    weir_condition_signal(NULL);
    weir_condition_broadcast(NULL);
    check_is_free();
}

/* ---- fork() ---- */

static int use_both_without_the_parents_waiters(void *unused)
{
    CHECK(!weir_mutex_try_lock(&mutex));
    weir_mutex_unlock(&mutex);
    weir_pool *pool = make_pool(2);
    weir_task *waiter = start_waiter(pool);
    weir_condition_signal(&condition);
    CHECK_EQ(weir_join(waiter), 0);
    run_members(pool, 4, add_many, unused);
    CHECK_EQ(guarded, 4 * ADDITIONS + 1);
    destroy_pool(pool);
    return 0;
}

POOL_TEST(mutex, the_child_of_a_fork_can_use_one_that_had_waiters)
{
    weir_pool *pool = make_pool(workers);
    weir_task *waiter = start_waiter(pool);
    weir_mutex_lock(&mutex);
    weir_task *adders[] = {spawn(pool, add_one, NULL), spawn(pool, add_one, NULL)};
    hold_until_suspended(pool, 3);
    hold_until_others_sleep();
    CHECK_EQ(run_in_child(use_both_without_the_parents_waiters, NULL), 0);
    weir_mutex_unlock(&mutex);
    weir_condition_signal(&condition);
    CHECK_EQ(weir_join(waiter) | weir_join(adders[0]) | weir_join(adders[1]), 0);
    CHECK_EQ(guarded, 3);
    destroy_pool(pool);
}
