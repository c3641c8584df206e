/* join.c: a joiner runs its task or gets its result, and the thread that ends the task hands its
 * worker to a parked joiner. A worker's deque is plain memory to the model on its owner's side, so
 * the joiner's next spawn shows a hand-over that orders too little. No monitor runs, so a worker
 * that is dropped is a deadlock. */
#include "scenario.h"

static weir_semaphore *has_started;
static int results[3];

static int note_result(void *result)
{
    REQUIRE(++*(int *)result == 1);
    return 0;
}

static int start_and_note_result(void *result)
{
    weir_semaphore_release(has_started);
    return note_result(result);
}

/* Waiting for the first child to start takes this thread's worker away. */
static int join_started_child(void *unused)
{
    (void)unused;
    weir_task *child;
    REQUIRE(weir_spawn(NULL, start_and_note_result, &results[0], &child) == 0);
    REQUIRE(weir_semaphore_acquire(has_started, WEIR_FOREVER) == 0);
    REQUIRE(weir_join(child) == 0 && results[0] == 1);
    REQUIRE(weir_spawn(NULL, note_result, &results[1], &child) == 0);
    REQUIRE(weir_join(child) == 0 && results[1] == 1);
    return 0;
}

static int join_oldest_first(void *unused)
{
    (void)unused;
    weir_task *children[3];
    for (int index = 0; index < 3; index++)
        REQUIRE(weir_spawn(NULL, note_result, &results[index], &children[index]) == 0);
    for (int index = 0; index < 3; index++)
        REQUIRE(weir_join(children[index]) == 0 && results[index] == 1);
    return 0;
}

static int join_group(void *unused)
{
    (void)unused;
    weir_group *group;
    REQUIRE(weir_group_create(&group, NULL) == 0);
    for (int index = 0; index < 3; index++)
        REQUIRE(weir_group_spawn(group, note_result, &results[index]) == 0);
    REQUIRE(weir_group_destroy(group) == 0);
    REQUIRE(results[0] + results[1] + results[2] == 3);
    return 0;
}

static void run_as_task(weir_fn *fn, int workers)
{
    weir_pool *pool = pool_with_spares(workers, 0, 0);
    weir_task *task;
    REQUIRE(weir_semaphore_create(&has_started, 0) == 0);
    REQUIRE(weir_spawn(pool, fn, NULL, &task) == 0 && weir_join(task) == 0);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

SCENARIO(join_gets_the_worker_of_the_thread_that_ends_its_task, 1500)
{
    run_as_task(join_started_child, 1);
}

SCENARIO(join_races_a_thief_for_its_task, 1500)
{
    run_as_task(join_oldest_first, 2);
}

SCENARIO(join_races_a_thief_for_members, 1500)
{
    run_as_task(join_group, 2);
}
