/* exact.c: weir_team_exactly has all its members at once, or none. */
#include "child.h"
#include "contexts.h"
#include "inspect/dumps.h"

enum { MOST_MEMBERS = 40 };

typedef struct {
    int size;
    counter arrived;
    pid_t threads[MOST_MEMBERS];
} meeting;

/* Waits for the others without telling weir, which ends only if all run at the same time. */
static int meet(int rank, int size, void *arg)
{
    meeting *place = arg;
    CHECK(0 <= rank && rank < size && size == place->size && place->threads[rank] == 0);
    place->threads[rank] = gettid();
    count_up(&place->arrived);
    compute_until_count(&place->arrived, size);
    for (int other = 0; other < size; other++)
        CHECK((other == rank) == (place->threads[other] == gettid()));
    return weir_team_barrier();
}

/* In the caller's pool. */
static int hold_meeting(void *size)
{
    meeting place = {.size = *(int *)size};
    int status = weir_team_exactly(NULL, place.size, meet, &place);
    CHECK_EQ(count_of(&place.arrived), status ? 0 : place.size);
    CHECK(status || place.threads[0] == gettid());
    return status;
}

POOL_TEST(exact, any_size_meets)
{
    weir_pool *pool = make_pool(workers);
    for (int size = 1; size <= workers + 4; size++)
        CHECK_EQ(weir_run(pool, hold_meeting, &size), 0);
    CHECK_EQ(weir_pool_set_active(pool, 1), 0);
    CHECK_EQ(run_as_task(pool, hold_meeting, &(int){MOST_MEMBERS}), 0);
    destroy_pool(pool);
}

POOL_TEST(exact, it_meets_from_every_context)
{
    run_everywhere(workers, hold_meeting, &(int){workers + 1});
}

POOL_TEST(exact, it_waits_for_no_busy_worker)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    CHECK_EQ(weir_run(pool, hold_meeting, &(int){4}), 0);
    release_workers(&busy);
    destroy_pool(pool);
}

static int hold_inner_meeting(int rank, int size, void *unused)
{
    (void)rank, (void)unused;
    return hold_meeting(&size) | weir_team_barrier();
}

static int hold_outer_meeting(void *unused)
{
    return weir_team_exactly(NULL, 3, hold_inner_meeting, unused);
}

POOL_TEST(exact, nested_and_concurrent_teams_are_all_whole)
{
    weir_pool *pool = make_pool(workers);
    run_members(pool, 6, hold_outer_meeting, NULL);
    destroy_pool(pool);
}

POOL_TEST(exact, with_too_few_threads_none_starts)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = workers, .spare_threads = 2});
    /* The caller is a member too. */
    CHECK_EQ(weir_run(pool, hold_meeting, &(int){workers + 4}), -EAGAIN);
    CHECK_EQ(weir_run(pool, hold_meeting, &(int){workers}), 0);
    CHECK_EQ(run_as_task(pool, succeed, NULL), 0);
    destroy_pool(pool);
    pool = make_pool_without_spares(workers);
    CHECK_EQ(run_on_pools_thread(pool, hold_meeting, &(int){workers + 1}), -EAGAIN);
    destroy_pool(pool);
}

static int fail_last(int rank, int size, void *started)
{
    if (rank < size - 1)
        return sleep_until_cancelled(started);
    await_count(started, size - 1);
    return FAILURE;
}

POOL_TEST(exact, a_failure_on_a_spare_thread_cancels_the_others)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    CHECK_EQ(weir_team_exactly(pool, workers + 3, fail_last, &started), FAILURE);
    destroy_pool(pool);
}

static int sleep_as_member(int rank, int size, void *started)
{
    (void)rank, (void)size;
    return sleep_until_cancelled(started);
}

static int run_sleeping_team(void *started)
{
    return weir_team_exactly(NULL, weir_pool_workers(NULL) + 3, sleep_as_member, started);
}

static int time_out_a_team(void *started)
{
    return weir_within(WEIR_MS(20), run_sleeping_team, started);
}

POOL_TEST(exact, a_timeout_reaches_every_member)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    CHECK_EQ(weir_run(pool, time_out_a_team, &started), -ETIMEDOUT);
    /* The time may be up before the call. */
    CHECK(count_of(&started) == workers + 3 || count_of(&started) == 0);
    destroy_pool(pool);
}

POOL_TEST(exact, the_dump_shows_each_waiting_member_and_a_cancel_reaches_it)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    weir_task *task = spawn(pool, run_sleeping_team, &started);
    /* A member that waits to learn the team's size is suspended too. */
    hold_until_count(&started, workers + 3);
    hold_until_suspended(pool, workers + 3);
    char *text = dump_of(pool);
    check_matches(text, workers + 3, "waits for a timer");
    free(text);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), -ECANCELED);
    destroy_pool(pool);
}

static int use_inherited_pool(void *pool)
{
    CHECK_EQ(weir_team_exactly(pool, 2, meet, NULL), -ESTALE);
    return 0;
}

static int fork_as_member(int rank, int size, void *pool)
{
    (void)rank, (void)size;
    return run_in_child(use_inherited_pool, pool) | weir_team_barrier();
}

POOL_TEST(exact, a_member_may_fork_a_process)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_team_exactly(pool, workers + 2, fork_as_member, pool), 0);
    destroy_pool(pool);
}

TEST(exact, bad_input_is_refused)
{
    CHECK_EQ(hold_meeting(&(int){0}), -EINVAL);
    CHECK_EQ(hold_meeting(&(int){-1}), -EINVAL);
    CHECK_EQ(hold_meeting(&(int){WEIR_MAX_WORKERS + 1}), -EINVAL);
    CHECK_EQ(weir_team_exactly(NULL, 1, NULL, NULL), -EINVAL);
}
