/* triage.c: a cancelled task that has not started leaves at once, with no free worker or waiter. */
#include "fixtures.h"

#include <string.h>

#define POOL_NAME "triage"

typedef enum { QUEUED, BACKLOGGED, HELD, PLACE_COUNT } place;
typedef enum { BY_HANDLE, BY_GROUP, BY_TOKEN, BY_TIMEOUT } means;

typedef struct {
    weir_token *token;
    weir_group *group;
    weir_semaphore *semaphore;
    weir_task *leader, *victim;
    latch leader_has_begun, cancel_has_returned, is_discarded;
} scene;

/* It keeps its place under a limit, and holds back what follows it, even once it is cancelled. */
static int lead(void *arg)
{
    scene *stage = arg;
    open_latch(&stage->leader_has_begun);
    return weir_shield(acquire_permit, stage->semaphore);
}

static void skip_leader(void *stage)
{
    open_latch(&((scene *)stage)->leader_has_begun);
}

/* It would never return from inside the cancelling call. */
static void discard_victim(void *arg)
{
    scene *stage = arg;
    char name[16];
    hold_until_open(&stage->cancel_has_returned);
    CHECK_EQ(pthread_getname_np(pthread_self(), name, sizeof name), 0);
    CHECK_EQ(strncmp(name, POOL_NAME, strlen(POOL_NAME)), 0);
    CHECK_EQ(count_up(&stage->is_discarded), 1);
}

/* These two return false if the group's time has run out already. */
static bool start_leader(scene *stage)
{
    weir_task_spec spec = {.fn = lead, .arg = stage, .discard = skip_leader, .group = stage->group};
    if (weir_submit(&spec, &stage->leader) != 0)
        return false;
    hold_until_open(&stage->leader_has_begun);
    return true;
}

static bool submit_victim(scene *stage, place where)
{
    weir_task_spec spec = {.fn = must_not_run,
                           .arg = stage,
                           .discard = discard_victim,
                           .group = stage->group,
                           .after = &stage->leader,
                           .after_count = where == HELD};
    return weir_submit(&spec, &stage->victim) == 0;
}

static void cancel_victim(scene *stage, means how)
{
    if (how == BY_HANDLE)
        weir_task_cancel(stage->victim);
    else if (how == BY_GROUP)
        weir_group_cancel(stage->group);
    else if (how == BY_TOKEN)
        weir_token_cancel(stage->token);
    open_latch(&stage->cancel_has_returned);
}

static void clear_scene(scene *stage, means how)
{
    weir_semaphore_release(stage->semaphore);
    if (stage->leader)
        (void)weir_join(stage->leader);
    int expected = how == BY_HANDLE ? 0 : how == BY_TIMEOUT ? -ETIMEDOUT : -ECANCELED;
    CHECK_EQ(weir_group_destroy(stage->group), expected);
    weir_semaphore_destroy(stage->semaphore);
    weir_token_destroy(stage->token);
}

/* False if the timeout was too short to submit the task at all. */
static bool play_scene(weir_pool *pool, place where, means how, weir_time timeout)
{
    scene stage = {.token = make_token(), .semaphore = make_semaphore(0)};
    occupation busy;
    stage.group = make_group((weir_group_options){.pool = pool,
                                                  .limit = where == BACKLOGGED,
                                                  .token = stage.token,
                                                  .timeout = how == BY_TIMEOUT ? timeout : 0});
    bool is_in_time = start_leader(&stage);
    occupy_workers(&busy, pool, weir_pool_workers(pool));
    is_in_time = is_in_time && submit_victim(&stage, where);
    if (is_in_time) {
        cancel_victim(&stage, how);
        hold_until_open(&stage.is_discarded);
        CHECK_EQ(weir_join(stage.victim), -ECANCELED);
    }
    release_workers(&busy);
    clear_scene(&stage, how);
    return is_in_time;
}

static void discard_from_each_place(int workers, means how)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .name = POOL_NAME});
    for (place where = QUEUED; where < PLACE_COUNT; where++) {
        for (weir_time timeout = WEIR_MS(10); !play_scene(pool, where, how, timeout); timeout *= 2)
            CHECK_EQ(how, BY_TIMEOUT);
    }
    destroy_pool(pool);
}

POOL_TEST(triage, discards_a_task_that_its_handle_cancels_while_every_worker_is_busy)
{
    discard_from_each_place(workers, BY_HANDLE);
}

POOL_TEST(triage, and_one_that_its_group_cancels)
{
    discard_from_each_place(workers, BY_GROUP);
}

POOL_TEST(triage, and_one_that_a_token_cancels)
{
    discard_from_each_place(workers, BY_TOKEN);
}

POOL_TEST(triage, and_one_whose_time_runs_out)
{
    discard_from_each_place(workers, BY_TIMEOUT);
}

static void discard_after_first_user(void *users)
{
    CHECK_EQ(count_up(users), 2);
}

/* The witness shows that the cancellation has been seen to, while the first user is yet to run. */
static void cancel_behind_a_queued_user(weir_pool *pool, int limit)
{
    weir_group *group = make_group((weir_group_options){.pool = pool, .limit = limit});
    counter users = 0, witnessed = 0;
    occupation busy;
    occupy_workers(&busy, pool, weir_pool_workers(pool));
    weir_task_spec spec = {.fn = count_call, .arg = &users, .group = group, .use_count = 1};
    spec.uses = &(weir_use){&users, .writes = true};
    submit_member(spec);
    spec.fn = must_not_run, spec.discard = discard_after_first_user;
    weir_task *second = submit(spec);
    weir_task *witness = submit((weir_task_spec){
        .fn = must_not_run, .arg = &witnessed, .discard = count_discard, .group = group});
    weir_task_cancel(second);
    weir_task_cancel(witness);
    hold_until_open(&witnessed);
    CHECK_EQ(weir_task_wait(second, WEIR_MS(2)), -ETIMEDOUT);
    release_workers(&busy);
    CHECK(weir_join(second) == -ECANCELED && weir_join(witness) == -ECANCELED);
    CHECK_EQ(count_of(&users), 2);
    CHECK_EQ(weir_group_destroy(group), 0);
}

POOL_TEST(triage, a_discard_waits_for_an_earlier_user_that_is_still_queued)
{
    weir_pool *pool = make_pool(workers);
    cancel_behind_a_queued_user(pool, 0);
    cancel_behind_a_queued_user(pool, 1);
    destroy_pool(pool);
}
