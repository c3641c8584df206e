/* run_parting.c: destroys a pool the moment that its last task starts, which may be before the call
 * that spawned the task has returned. */
#include "program/run.h"

struct farewell {
    enum parting parting;
    weir_pool *pool;
    atomic_int started;
    bool has_ended;
};

static int last_task(void *arg)
{
    struct farewell *farewell = arg;
    host_raise(&farewell->started);
    farewell->has_ended = true;
    return 0;
}

static void *spawn_last_task(void *arg)
{
    struct farewell *farewell = arg;
    /* A thread that has called weir before spawns by a quicker path. */
    if (!world.program->parts_as_stranger)
        EXPECT_SUCCESS(weir_yield());
    if (farewell->parting == PARTING_TASK) {
        weir_task *task;
        EXPECT_SUCCESS(weir_spawn(farewell->pool, last_task, farewell, &task));
        EXPECT_SUCCESS(weir_join(task));
    } else {
        weir_group *group;
        weir_group_options options = {.pool = farewell->pool,
                                      .limit = farewell->parting == PARTING_LIMITED_MEMBER};
        EXPECT_SUCCESS(weir_group_create(&group, &options));
        EXPECT_SUCCESS(weir_group_spawn(group, last_task, farewell));
        EXPECT_SUCCESS(weir_group_destroy(group));
    }
    return NULL;
}

void run_parting(enum parting parting)
{
    struct farewell farewell = {.parting = parting, .pool = world.pools[0]};
    struct host_thread *spawner = host_start(spawn_last_task, &farewell);
    host_await(&farewell.started, 1);
    EXPECT_SUCCESS(weir_pool_destroy(farewell.pool));
    world.pools[0] = NULL;
    EXPECT(farewell.has_ended, "weir_pool_destroy returned before a task had ended");
    host_join(spawner);
}
