/* rest.c: a resting worker goes to exactly one of those who want it, and the counts stay true. */
#include "hardware/placement.h"
#include "scenario.h"
#include "workers/assignment.h"
#include "workers/forks.h"
#include "workers/handover.h"

static struct scheduler scheduler;
static struct worker workers[2];
static struct pool_thread thread;
static weir_pool_options options;
static bool came_back;

static void prepare(void)
{
    options.capacity = 1;
    scheduler.options = &options;
    scheduler.workers = workers;
    scheduler.worker_count = 2;
    atomic_set(&scheduler.active, 2, RELAXED);
    thread.scheduler = thread.fork_queue.scheduler = &scheduler;
    thread.executor.thread = thread_acquire();
    atomic_set(&thread.pin, NO_WORKER, RELAXED);
    atomic_set(&thread.shared_index, NOT_SHARED, RELAXED);
    for (int index = 0; index < 2; index++)
        atomic_set(&workers[index].fork_queue, &thread.fork_queue, RELAXED);
    assign_worker(&thread, &workers[1]);
}

static void *rest(void *unused)
{
    REQUIRE(idle_begin_park(&thread, true));
    return unused;
}

static void *deactivate(void *unused)
{
    (void)idle_set_active(&scheduler, 1);
    return unused;
}

SCENARIO(rest_ends_if_the_worker_is_deactivated, 2000)
{
    prepare();
    IN_PARALLEL(rest, deactivate);
    REQUIRE(!worker_thread(&workers[1]) && idle_word(&scheduler) == 0);
}

static void *rest_and_get_up(void *unused)
{
    (void)rest(unused);
    came_back = idle_end_park(&thread, false, false);
    return unused;
}

static void *wake(void *unused)
{
    struct pool_thread *resting = rest_find(&scheduler, NO_WORKER);
    if (resting && rest_end(resting, REST_CALLED))
        (void)atomic_sub(&scheduler.idle.word, IDLE_SLEEPING, SEQ_CST);
    return unused;
}

static void *reserve(void *unused)
{
    (void)handover_reserve_free(&scheduler);
    return unused;
}

SCENARIO(rest_is_ended_by_one_of_a_waker_the_lock_and_the_thread, 5000)
{
    prepare();
    IN_PARALLEL(rest_and_get_up, wake, reserve);
    REQUIRE(pool_thread_has_worker(&thread) == came_back && workers[1].is_listed == !came_back);
    REQUIRE(idle_word(&scheduler) == (came_back ? 0 : IDLE_SLEEPING));
    REQUIRE(atomic_get(&scheduler.idle.resting[0], RELAXED) == 0);
}

static bool may_wake;

static void *look_for_forks(void *unused)
{
    may_wake = forks_need_worker(&scheduler);
    return unused;
}

static void *leave_the_pool(void *unused)
{
    forks_remove_externals(&scheduler, 1);
    return unused;
}

SCENARIO(rest_for_an_external_thread_ends_as_it_leaves, 5000)
{
    prepare();
    (void)rest(NULL);
    atomic_set(&thread.fork_queue.state, FORK_QUEUE_HAS_JOBS, RELAXED);
    REQUIRE(placement_create(&scheduler.placement, 2, WEIR_PIN_AUTO) == 0);
    forks_add_external(&scheduler);
    IN_PARALLEL(look_for_forks, leave_the_pool);
    REQUIRE(may_wake || !pool_thread_is_resting(&thread));
}
