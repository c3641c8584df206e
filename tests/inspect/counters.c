/* counters.c: weir_pool_worker_stats puts time and steals where they belong. Each bound follows
 * from the order of events, so a slow machine cannot break it. */
#include "fixtures.h"

#define SPELL WEIR_MS(5)

static weir_worker_stats worker_stats(weir_pool *pool, int worker)
{
    weir_worker_stats stats;
    CHECK_EQ(weir_pool_worker_stats(pool, worker, &stats), 0);
    return stats;
}

POOL_TEST(counters, refuse_a_worker_that_does_not_exist)
{
    weir_pool *pool = make_pool(workers);
    weir_worker_stats stats = {.parks = 1};
    CHECK_EQ(weir_pool_worker_stats(pool, -1, &stats), -EINVAL);
    CHECK_EQ(weir_pool_worker_stats(pool, workers, &stats), -EINVAL);
    CHECK_EQ(stats.parks, 0);
    CHECK_EQ(weir_pool_worker_stats(pool, 0, NULL), -EINVAL);
    destroy_pool(pool);
}

POOL_TEST(counters, give_all_of_a_task_in_progress_to_busy)
{
    weir_time before_birth = weir_now();
    weir_pool *pool = make_pool(workers);
    weir_time after_birth = weir_now();
    occupation busy;
    occupy_workers(&busy, pool, workers);
    for (int worker = 0; worker < workers; worker++) {
        weir_worker_stats before = worker_stats(pool, worker);
        hold_for(SPELL);
        weir_time least_age = weir_now() - after_birth;
        weir_worker_stats after = worker_stats(pool, worker);
        CHECK_LE(SPELL, after.busy - before.busy);
        CHECK_EQ(after.stealing, before.stealing);
        CHECK_EQ(after.asleep, before.asleep);
        CHECK_LE(least_age, after.busy + after.stealing + after.asleep);
        CHECK_LE(after.busy + after.stealing + after.asleep, weir_now() - before_birth);
    }
    release_workers(&busy);
    destroy_pool(pool);
}

/* Returns once the worker has spent a whole spell in one sleep. */
static void hold_until_only_asleep_grows(weir_pool *pool, int worker)
{
    weir_worker_stats before, after;
    do {
        before = worker_stats(pool, worker);
        hold_for(SPELL);
        after = worker_stats(pool, worker);
    } while (after.asleep - before.asleep < SPELL || after.parks != before.parks);
    CHECK_LE(1, after.parks);
    CHECK_LE(1, after.stealing);
    CHECK_EQ(after.busy, before.busy);
    CHECK_EQ(after.stealing, before.stealing);
}

POOL_TEST(counters, give_a_suspended_task_to_asleep)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    for (int worker = 0; worker < workers; worker++)
        hold_until_only_asleep_grows(pool, worker);
    weir_task *task = spawn(pool, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 1);
    for (int worker = 0; worker < workers; worker++)
        hold_until_only_asleep_grows(pool, worker);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    destroy_pool(pool);
}

struct stolen {
    latch started;
    counter joiner; /* its worker's index, plus one */
};

static _Thread_local int own_worker;

static void note_worker(int worker, void *unused)
{
    (void)unused;
    own_worker = worker;
}

static int hold_until_stolen(void *arg)
{
    struct stolen *stolen = arg;
    atomic_store(&stolen->joiner, own_worker + 1);
    hold_until_open(&stolen->started);
    return 0;
}

static int watch_the_joiner(void *arg)
{
    struct stolen *stolen = arg;
    open_latch(&stolen->started);
    hold_until_open(&stolen->joiner);
    hold_until_only_asleep_grows(NULL, count_of(&stolen->joiner) - 1);
    CHECK_EQ(worker_stats(NULL, own_worker).steals_won, 1);
    return 0;
}

static int fork_and_join(void *stolen)
{
    return weir_both(hold_until_stolen, stolen, watch_the_joiner, stolen);
}

TEST(counters, give_the_wait_for_a_stolen_fork_to_asleep)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 2, .on_start = note_worker});
    struct stolen stolen = {0};
    CHECK_EQ(run_as_task(pool, fork_and_join, &stolen), 0);
    destroy_pool(pool);
}

enum { STOLEN_TASKS = 100 };

static int spawn_and_keep_the_worker(void *unused)
{
    (void)unused;
    counter done = 0;
    weir_group *group = make_group((weir_group_options){0});
    spawn_members(group, STOLEN_TASKS, count_call, &done);
    if (weir_pool_workers(NULL) > 1)
        hold_until_count(&done, STOLEN_TASKS);
    return weir_group_destroy(group);
}

POOL_TEST(counters, count_each_steal_and_each_task_once)
{
    weir_pool *pool = make_pool_without_spares(workers);
    CHECK_EQ(run_as_task(pool, spawn_and_keep_the_worker, NULL), 0);
    uint64_t won = 0, completed = 0;
    for (int worker = 0; worker < workers; worker++) {
        won += worker_stats(pool, worker).steals_won;
        completed += worker_stats(pool, worker).completed;
    }
    /* A thief takes a batch, from which a third worker may steal again. */
    if (workers > 2)
        CHECK_LE(STOLEN_TASKS, won);
    else
        CHECK_EQ(won, workers > 1 ? STOLEN_TASKS : 0);
    CHECK_EQ(won, stats_of(pool).steals);
    CHECK_EQ(completed, STOLEN_TASKS + 1);
    destroy_pool(pool);
}
