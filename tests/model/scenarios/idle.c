/* idle.c: no worker sleeps while there is work that it may take. The jobs here hold their threads
 * until all have started, so one that is overlooked is a deadlock. */

#include "scenario.h"

static weir_pool *pool;
static struct meter started;
static int party;

static int meet(void *unused)
{
    (void)unused;
    (void)meter_add(&started, 1);
    meter_await(&started, party);
    return 0;
}

static void *submit_one(void *unused)
{
    weir_task *task;
    weir_task_spec spec = {.fn = meet, .pool = pool, .priority = (int)model_choose(3) - 1};
    REQUIRE(weir_submit(&spec, &task) == 0 && weir_join(task) == 0);
    return unused;
}

SCENARIO(idle_worker_hears_of_each_task, 2000)
{
    pool = pool_of(1, 0);
    for (party = 1; party <= 3; party++)
        (void)submit_one(NULL);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

SCENARIO(idle_workers_hear_two_producers, 2000)
{
    pool = pool_of(party = 2, 0);
    IN_PARALLEL(submit_one, submit_one);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int spawn_the_others(void *unused)
{
    weir_task *others[2];
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_spawn(NULL, meet, NULL, &others[index]) == 0);
    return meet(unused) | weir_join(others[0]) | weir_join(others[1]);
}

SCENARIO(idle_workers_wake_each_other, 1000)
{
    weir_task *task;
    pool = pool_of(party = 3, 0);
    REQUIRE(weir_spawn(pool, spawn_the_others, NULL, &task) == 0 && weir_join(task) == 0);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

static int fork_two(void *side)
{
    weir_fn *fn = *(weir_fn **)side;
    return weir_both(fn, NULL, fn, NULL);
}

static void *visit_and_meet(void *unused)
{
    weir_fn *fn = meet;
    REQUIRE(weir_run(pool, fork_two, &fn) == 0);
    return unused;
}

static void *visit_briefly(void *unused)
{
    weir_fn *fn = do_nothing;
    REQUIRE(weir_run(pool, fork_two, &fn) == 0);
    return unused;
}

/* Two external threads take the places of both workers, so the fork that must be stolen waits until
 * one has left. */
SCENARIO(idle_worker_gets_the_place_that_an_external_thread_leaves, 3000)
{
    pool = pool_of(party = 2, 0);
    IN_PARALLEL(visit_and_meet, visit_briefly);
    REQUIRE(weir_pool_destroy(pool) == 0);
}
