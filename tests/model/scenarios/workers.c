/* workers.c: a worker passes between threads, and one alone uses it at a time. Its deque and its
 * counters are plain memory to the model wherever their owner's side is, so a second user shows. */
#include "scenario.h"

static struct meter finished;
static weir_semaphore *semaphore;

static int finish(void *unused)
{
    (void)unused;
    (void)meter_add(&finished, 1);
    return 0;
}

/* On one worker, each child can run only if the worker is taken from this thread. */
static int spawn_and_block(void *unused)
{
    weir_task *children[2];
    for (int index = 0; index < 2; index++)
        REQUIRE(weir_spawn(NULL, finish, unused, &children[index]) == 0);
    meter_await(&finished, 2);
    return weir_join(children[0]) | weir_join(children[1]);
}

static void run_on_one_worker(weir_fn *fn, weir_priority priority)
{
    weir_task *task;
    weir_task_spec spec = {.fn = fn, .pool = pool_with_spares(1, 0, 1), .priority = priority};
    REQUIRE(weir_submit(&spec, &task) == 0 && weir_join(task) == 0);
    REQUIRE(weir_pool_destroy(spec.pool) == 0);
}

SCENARIO(workers_are_taken_from_a_blocked_thread, 1500)
{
    kernel_allow_membarrier();
    kernel_run_monitor();
    run_on_one_worker(spawn_and_block, WEIR_NORMAL);
}

static int release_and_hold(void *unused)
{
    (void)unused;
    weir_semaphore_release(semaphore);
    meter_await(&finished, 1);
    return 0;
}

/* The child keeps its thread until this has resumed, so the two must not share one. */
static int wait_for_child_to_start(void *unused)
{
    weir_task *child;
    REQUIRE(weir_spawn(NULL, release_and_hold, NULL, &child) == 0);
    REQUIRE(weir_semaphore_acquire(semaphore, WEIR_FOREVER) == 0);
    return finish(unused) | weir_join(child);
}

SCENARIO(workers_pass_from_a_waiting_task_to_a_spare_thread, 1500)
{
    REQUIRE(weir_semaphore_create(&semaphore, 0) == 0);
    run_on_one_worker(wait_for_child_to_start, WEIR_NORMAL);
}

static weir_pool *pool;

static void *submit_two(void *unused)
{
    for (int index = 0; index < 2; index++) {
        weir_task *task;
        REQUIRE(weir_spawn(pool, finish, NULL, &task) == 0 && weir_join(task) == 0);
    }
    return unused;
}

static void *shrink_and_grow(void *unused)
{
    REQUIRE(weir_pool_set_active(pool, 1) == 0);
    if (model_choose(2))
        REQUIRE(weir_pool_set_active(pool, 2) == 0);
    return unused;
}

SCENARIO(workers_lose_no_task_as_their_number_changes, 1500)
{
    pool = pool_of(2, 0);
    IN_PARALLEL(submit_two, shrink_and_grow);
    REQUIRE(weir_pool_destroy(pool) == 0);
}
