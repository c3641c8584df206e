/* semaphore.c: permits are counted exactly, and one permit is a lock. */
#include "contexts.h"

TEST(semaphore, holds_its_first_permits_and_each_one_released)
{
    for (int permits = 0; permits < 4; permits++) {
        weir_semaphore *semaphore = make_semaphore(permits);
        CHECK_EQ(take_all_permits(semaphore), permits);
        for (int i = 0; i < 5; i++)
            weir_semaphore_release(semaphore);
        CHECK_EQ(take_all_permits(semaphore), 5);
        weir_semaphore_destroy(semaphore);
    }
}

TEST(semaphore, may_start_with_the_most_permits_that_an_int_holds)
{
    weir_semaphore *semaphore = make_semaphore(INT_MAX);
    CHECK_EQ(weir_semaphore_acquire(semaphore, 0), 0);
    weir_semaphore_release(semaphore);
    CHECK_EQ(weir_semaphore_acquire(semaphore, 0), 0);
    weir_semaphore_destroy(semaphore);
}

typedef struct {
    weir_semaphore *semaphore;
    int permits;
    gauge level;
    counter entered;
    int guarded; /* not atomic, and written only under a lone permit */
} room;

enum { TASKS = 20, THREADS = 3, VISITS = 50 };

static int visit_repeatedly(void *arg)
{
    room *shared = arg;
    for (int visit = 0; visit < VISITS; visit++) {
        CHECK_EQ(acquire_permit(shared->semaphore), 0);
        gauge_enter(&shared->level);
        count_up(&shared->entered);
        await_count(&shared->entered, shared->permits);
        if (shared->permits == 1)
            shared->guarded++;
        if (visit % 4 == 0)
            CHECK_EQ(weir_yield(), 0);
        gauge_leave(&shared->level);
        weir_semaphore_release(shared->semaphore);
    }
    return 0;
}

POOL_TEST(semaphore, admits_as_many_tasks_and_threads_as_it_has_permits)
{
    weir_pool *pool = make_pool(workers);
    for (int permits = 1; permits <= 3; permits += 2) {
        room shared = {.semaphore = make_semaphore(permits), .permits = permits};
        outside_thread threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            start_thread(&threads[i], visit_repeatedly, &shared);
        run_members(pool, TASKS, visit_repeatedly, &shared);
        for (int i = 0; i < THREADS; i++)
            CHECK_EQ(join_thread(&threads[i]), 0);
        CHECK_EQ(count_of(&shared.level.peak), permits);
        CHECK_EQ(shared.guarded, permits == 1 ? (TASKS + THREADS) * VISITS : 0);
        CHECK_EQ(take_all_permits(shared.semaphore), permits);
        weir_semaphore_destroy(shared.semaphore);
    }
    destroy_pool(pool);
}

POOL_TEST(semaphore, each_release_wakes_one_waiter_and_passes_over_those_that_left)
{
    weir_pool *pool = make_pool(workers);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *waiters[9];
    for (int i = 0; i < LENGTH_OF(waiters); i++) {
        waiters[i] = spawn(pool, acquire_permit, semaphore);
        hold_until_suspended(pool, i + 1);
    }
    for (int i = 0; i < LENGTH_OF(waiters); i += 2) {
        weir_task_cancel(waiters[i]);
        CHECK_EQ(weir_join(waiters[i]), -ECANCELED);
    }
    for (int i = 1; i < LENGTH_OF(waiters); i += 2)
        weir_semaphore_release(semaphore);
    for (int i = 1; i < LENGTH_OF(waiters); i += 2)
        CHECK_EQ(weir_join(waiters[i]), 0);
    CHECK_EQ(take_all_permits(semaphore), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
}

typedef struct {
    weir_semaphore *semaphore;
    counter arrived, served;
} line;

static int wait_for_own_turn(void *arg)
{
    line *queue = arg;
    int place = count_up(&queue->arrived);
    CHECK_EQ(acquire_permit(queue->semaphore), 0);
    CHECK_EQ(count_up(&queue->served), place);
    return release_permit(queue->semaphore);
}

/* The holder takes its permit straight back, so the first waiter keeps being woken to lose. */
POOL_TEST(semaphore, waiters_keep_their_order_and_none_starves_behind_a_greedy_holder)
{
    weir_pool *pool = make_pool(workers);
    line queue = {.semaphore = make_semaphore(0)};
    weir_task *waiters[6];
    for (int i = 0; i < LENGTH_OF(waiters); i++) {
        waiters[i] = spawn(pool, wait_for_own_turn, &queue);
        hold_until_suspended(pool, i + 1);
    }
    while (count_of(&queue.served) < LENGTH_OF(waiters)) {
        weir_semaphore_release(queue.semaphore);
        CHECK_EQ(acquire_permit(queue.semaphore), 0);
        hold_briefly();
    }
    for (int i = 0; i < LENGTH_OF(waiters); i++)
        CHECK_EQ(weir_join(waiters[i]), 0);
    CHECK_EQ(take_all_permits(queue.semaphore), 0);
    weir_semaphore_destroy(queue.semaphore);
    destroy_pool(pool);
}

/* The first waiter's only thread is kept busy, so it cannot act on being woken. */
TEST(semaphore, a_woken_waiter_that_cannot_run_keeps_its_place_and_holds_up_nobody)
{
    weir_pool *stuck = make_pool_without_spares(1), *pool = make_pool(1);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *first = spawn(stuck, acquire_permit, semaphore);
    hold_until_suspended(stuck, 1);
    weir_task *second = spawn(pool, acquire_permit, semaphore);
    hold_until_suspended(pool, 1);
    occupation busy;
    occupy_workers(&busy, stuck, 1);

    weir_semaphore_release(semaphore);
    CHECK_EQ(take_all_permits(semaphore), 1);
    weir_semaphore_release(semaphore);
    CHECK_EQ(weir_task_wait(second, WEIR_MS(2)), -ETIMEDOUT);
    weir_semaphore_release(semaphore);
    CHECK_EQ(weir_join(second), 0);
    CHECK_EQ(take_all_permits(semaphore), 0);

    release_workers(&busy);
    CHECK_EQ(weir_join(first), 0);
    weir_semaphore_destroy(semaphore);
    destroy_pool(pool);
    destroy_pool(stuck);
}

TEST(semaphore, a_waiter_that_is_woken_and_loses_can_still_be_cancelled)
{
    weir_pool *stuck = make_pool_without_spares(1);
    weir_semaphore *semaphore = make_semaphore(0);
    weir_task *waiter = spawn(stuck, acquire_permit, semaphore);
    hold_until_suspended(stuck, 1);
    occupation busy;
    occupy_workers(&busy, stuck, 1);
    weir_semaphore_release(semaphore);
    CHECK_EQ(take_all_permits(semaphore), 1);
    weir_task_cancel(waiter);
    release_workers(&busy);
    CHECK_EQ(weir_join(waiter), -ECANCELED);
    weir_semaphore_release(semaphore);
    CHECK_EQ(take_all_permits(semaphore), 1);
    weir_semaphore_destroy(semaphore);
    destroy_pool(stuck);
}

POOL_TEST(semaphore, may_be_destroyed_as_soon_as_its_permit_is_taken)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < RACE_ROUNDS / 4; round++) {
        weir_semaphore *semaphore = make_semaphore(0);
        weir_task *giver = spawn(pool, release_permit, semaphore);
        stagger(round);
        CHECK_EQ(acquire_permit(semaphore), 0);
        weir_semaphore_destroy(semaphore);
        CHECK_EQ(weir_join(giver), 0);
    }
    destroy_pool(pool);
}
