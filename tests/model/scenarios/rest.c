/* rest.c: a resting worker goes to exactly one of those who want it, and the counts stay true. */
#include "scenario.h"
#include "workers/idle.h"

static struct idle idle;
static struct idle_worker workers[2];
static struct sleeper sleeper;
static bool came_back;

static void prepare(void)
{
    idle.workers = workers;
    atomic_set(&idle.active, 2, RELAXED);
    sleeper.thread = thread_acquire();
    idle_add_first_thread(&idle, &sleeper, 1);
}

static void *rest(void *unused)
{
    REQUIRE(idle_begin_park(&idle, &sleeper, true, 0));
    return unused;
}

static void *deactivate(void *unused)
{
    (void)idle_set_active(&idle, 1);
    return unused;
}

SCENARIO(rest_ends_if_the_worker_is_deactivated, 2000)
{
    prepare();
    IN_PARALLEL(rest, deactivate);
    REQUIRE(!idle_keeper(&idle, 1) && atomic_get(&idle.word, RELAXED) == 0);
}

static void *rest_and_get_up(void *unused)
{
    (void)rest(unused);
    came_back = idle_end_park(&idle, &sleeper, false, false);
    return unused;
}

static void *wake(void *unused)
{
    struct sleeper *resting = idle_find_resting(&idle, NO_WORKER);
    if (resting && sleeper_end_rest(resting, REST_CALLED))
        (void)atomic_sub(&idle.word, IDLE_SLEEPING, SEQ_CST);
    return unused;
}

static void *reserve(void *unused)
{
    (void)idle_reserve_free(&idle);
    return unused;
}

SCENARIO(rest_is_ended_by_one_of_a_waker_the_lock_and_the_thread, 5000)
{
    prepare();
    IN_PARALLEL(rest_and_get_up, wake, reserve);
    REQUIRE(sleeper_has_worker(&sleeper) == came_back && workers[1].is_idle == !came_back);
    REQUIRE(atomic_get(&idle.word, RELAXED) == (came_back ? 0 : IDLE_SLEEPING));
    REQUIRE(atomic_get(&idle.resting[0], RELAXED) == 0);
}
