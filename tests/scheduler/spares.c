/* spares.c: how many threads a pool has, for how long, and how many of its workers are active. */
#include "process.h"

enum { SPARES = 3, WAITERS = 100, MOST_THREADS = 2 * 8 + WAITERS };

typedef struct {
    counter alive, started[MOST_THREADS];
    gauge threads;
} census;

static _Thread_local int own_number = -1;

static void note_start(int number, void *arg)
{
    census *count = arg;
    CHECK(0 <= number && number < MOST_THREADS);
    CHECK_EQ(count_up(&count->started[number]), 1);
    own_number = number;
    gauge_enter(&count->threads);
}

static void note_stop(int number, void *arg)
{
    census *count = arg;
    CHECK_EQ(number, own_number);
    count->started[number] = 0;
    gauge_leave(&count->threads);
}

static weir_pool *make_counted_pool(int workers, int spare_threads, census *count)
{
    return make_pool_with((weir_pool_options){.workers = workers,
                                              .spare_threads = spare_threads,
                                              .on_start = note_start,
                                              .on_stop = note_stop,
                                              .arg = count});
}

static int wait_on_a_numbered_thread(void *semaphore)
{
    int number = own_number;
    CHECK(number >= 0);
    CHECK_EQ(acquire_permit(semaphore), 0);
    CHECK_EQ(own_number, number);
    return 0;
}

static void run_waiters(weir_pool *pool, int count)
{
    weir_semaphore *semaphore = make_semaphore(0);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    spawn_members(group, count, wait_on_a_numbered_thread, semaphore);
    hold_until_suspended(pool, count);
    for (int i = 0; i < count; i++)
        weir_semaphore_release(semaphore);
    CHECK_EQ(weir_group_destroy(group), 0);
    weir_semaphore_destroy(semaphore);
}

/* Returns the most threads that there were at once. */
static int peak_threads(int workers, int spare_threads)
{
    census count = {0};
    weir_pool *pool = make_counted_pool(workers, spare_threads, &count);
    hold_until_count(&count.threads.inside, workers);
    run_waiters(pool, WAITERS);
    destroy_pool(pool);
    CHECK_EQ(count_of(&count.threads.inside), 0);
    return count_of(&count.threads.peak);
}

POOL_TEST(spares, threads_keep_within_their_bound_and_have_unique_numbers)
{
    CHECK_EQ(peak_threads(workers, SPARES), workers + SPARES);
    CHECK_EQ(peak_threads(workers, WEIR_NONE), workers);
}

POOL_TEST(spares, there_are_none_by_default_with_hooks)
{
    CHECK_EQ(peak_threads(workers, 0), workers);
}

POOL_TEST(spares, unbounded_ones_give_each_waiting_task_a_thread)
{
    CHECK(peak_threads(workers, WEIR_UNBOUNDED) >= WAITERS);
}

POOL_TEST(spares, they_end_when_idle_and_start_again_on_demand)
{
    census count = {0};
    weir_pool *pool = make_counted_pool(workers, SPARES, &count);
    hold_until_count(&count.threads.inside, workers);
    int threads = count_threads();
    run_waiters(pool, workers + SPARES);
    CHECK_EQ(count_of(&count.threads.peak), workers + SPARES);
    while (count_of(&count.threads.inside) > workers || count_threads() > threads)
        hold_for(WEIR_MS(20));
    count.threads.peak = 0;
    run_waiters(pool, workers + SPARES);
    CHECK(count_of(&count.threads.peak) > workers);
    destroy_pool(pool);
}

TEST(spares, a_bad_count_is_refused)
{
    weir_pool *pool = NULL;
    CHECK_EQ(weir_pool_create(&pool, &(weir_pool_options){.spare_threads = -7}), -EINVAL);
    CHECK(pool == NULL);
}

static int compute_in_gauge(void *level)
{
    gauge_enter(level);
    sched_yield();
    gauge_leave(level);
    return 0;
}

POOL_TEST(active, only_that_many_workers_take_new_work_until_it_is_raised)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_pool_set_active(pool, 0), -EINVAL);
    CHECK_EQ(weir_pool_set_active(pool, workers + 1), -EINVAL);
    for (int active = 1; active <= workers; active++) {
        /* A worker that is choosing a job just now may still take that one. */
        hold_until_others_sleep();
        CHECK_EQ(weir_pool_set_active(pool, active), 0);
        gauge level = {0};
        run_members(pool, 200, compute_in_gauge, &level);
        CHECK(count_of(&level.peak) <= active);
        occupation busy;
        occupy_workers(&busy, pool, active);
        release_workers(&busy);
    }
    CHECK_EQ(weir_pool_workers(pool), workers);
    destroy_pool(pool);
}

static int spawn_children(void *count)
{
    run_members(NULL, 10, count_call, count);
    return fork_a_tree(NULL);
}

POOL_TEST(active, changing_it_under_load_loses_nothing)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter count = 0;
    for (int round = 0; round < 100; round++) {
        spawn_members(group, 1, spawn_children, &count);
        stagger(round);
        CHECK_EQ(weir_pool_set_active(pool, 1 + round * 5 % workers), 0);
    }
    CHECK_EQ(weir_pool_set_active(pool, 1), 0);
    CHECK_EQ(weir_group_destroy(group), 0);
    CHECK_EQ(count_of(&count), 1000);
    destroy_pool(pool);
}
