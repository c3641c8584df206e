/* size.c: a team gets the workers that are free, and never waits for one that is not. */
#include "fixtures.h"

enum { MOST_MEMBERS = 8, TEAMS = 200 };

typedef struct {
    counter size, arrived, ranks[MOST_MEMBERS];
    pthread_t threads[MOST_MEMBERS];
} meeting;

/* Waits for the others without telling weir, which ends only if all run at the same time. */
static int meet(int rank, int size, void *arg)
{
    meeting *place = arg;
    CHECK(0 <= rank && rank < size && size <= MOST_MEMBERS);
    int earlier = atomic_exchange(&place->size, size);
    CHECK(earlier == 0 || earlier == size);
    CHECK_EQ(count_up(&place->ranks[rank]), 1);
    place->threads[rank] = pthread_self();
    count_up(&place->arrived);
    compute_until_count(&place->arrived, size);
    for (int other = 0; other < size; other++)
        CHECK((other == rank) == !!pthread_equal(place->threads[other], pthread_self()));
    return 0;
}

static int team_size(weir_pool *pool, int most)
{
    meeting place = {0};
    CHECK_EQ(weir_team(pool, most, meet, &place), 0);
    CHECK(pthread_equal(place.threads[0], pthread_self()));
    CHECK_EQ(count_of(&place.arrived), count_of(&place.size));
    return count_of(&place.size);
}

POOL_TEST(size, a_new_pool_and_the_teams_that_follow_have_every_worker)
{
    weir_pool *pool = make_pool(workers);
    for (int team = 0; team < TEAMS; team++)
        CHECK_EQ(team_size(pool, 0), workers);
    destroy_pool(pool);
}

POOL_TEST(size, sleeping_workers_are_free)
{
    weir_pool *pool = make_pool_without_spares(workers);
    for (int team = 0; team < 5; team++) {
        hold_for(WEIR_MS(2));
        CHECK_EQ(team_size(pool, 0), workers);
    }
    destroy_pool(pool);
}

POOL_TEST(size, most_and_the_active_count_bound_it)
{
    weir_pool *pool = make_pool(workers);
    for (int most = 1; most <= workers; most++)
        CHECK_EQ(team_size(pool, most), most);
    CHECK_EQ(team_size(pool, INT32_MAX), workers);
    CHECK_EQ(weir_pool_set_active(pool, (workers + 1) / 2), 0);
    CHECK_EQ(team_size(pool, 0), (workers + 1) / 2);
    destroy_pool(pool);
}

static int expect_size(void *size)
{
    for (int team = 0; team < TEAMS / 10; team++)
        CHECK_EQ(team_size(NULL, 0), *(const int *)size);
    return 0;
}

POOL_TEST(size, a_task_that_calls_brings_its_own_worker)
{
    run_in_new_pool(workers, expect_size, &workers);
}

POOL_TEST(size, busy_workers_are_left_out)
{
    /* With spare threads, a task that a sanitizer's own lock had blocked would lose its worker. */
    weir_pool *pool = make_pool_without_spares(workers);
    for (int busy = 1; busy <= workers; busy++) {
        occupation occupied;
        occupy_workers(&occupied, pool, busy);
        CHECK_EQ(team_size(pool, 0), workers - busy + 1);
        release_workers(&occupied);
    }
    destroy_pool(pool);
}

POOL_TEST(size, workers_whose_tasks_wait_are_free)
{
    weir_pool *pool = make_pool(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(group, 100, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 100);
    CHECK_EQ(team_size(pool, 0), workers);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

POOL_TEST(size, no_member_starts_on_a_thread_that_holds_a_waiting_task)
{
    weir_pool *pool = make_pool_without_spares(workers);
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(group, 1, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 1);
    CHECK(team_size(pool, 0) <= workers);
    spawn_members(group, 100 * workers, sleep_until_cancelled, &started);
    hold_until_suspended(pool, 100 * workers + 1);
    CHECK_EQ(team_size(pool, 0), 1);
    weir_group_cancel(group);
    CHECK_EQ(weir_group_destroy(group), -ECANCELED);
    destroy_pool(pool);
}

/* The one free thread may belong on the caller's CPU, and must not be woken in vain over and over.
 */
TEST(size, a_worker_that_no_thread_can_carry_is_not_waited_for)
{
    enum { WORKERS = 3, CALLS = 10, MOST_PARKS_A_CALL = 10 * WORKERS };
    for (int round = 0; round < 10; round++) {
        weir_pool *pool = make_pool_without_spares(WORKERS);
        weir_group *group = make_group((weir_group_options){.pool = pool});
        counter started = 0;
        for (int waiting = 1; waiting < WORKERS; waiting++) {
            spawn_members(group, 1, sleep_until_cancelled, &started);
            hold_until_suspended(pool, waiting);
            for (int call = 0; call < CALLS; call++) {
                hold_for(WEIR_MS(1));
                uint64_t parks = stats_of(pool).parks;
                CHECK(team_size(pool, 0) >= 2);
                CHECK_LE(stats_of(pool).parks - parks, MOST_PARKS_A_CALL);
            }
        }
        weir_group_cancel(group);
        CHECK_EQ(weir_group_destroy(group), -ECANCELED);
        destroy_pool(pool);
    }
}

typedef struct {
    counter entered;
    latch released;
} held_hooks;

static void hold_in_hook(int thread, void *arg)
{
    (void)thread;
    held_hooks *hooks = arg;
    count_up(&hooks->entered);
    hold_until_open(&hooks->released);
}

POOL_TEST(size, a_thread_in_on_start_is_not_waited_for)
{
    held_hooks hooks = {0};
    weir_pool *pool = make_pool_with(
        (weir_pool_options){.workers = workers, .on_start = hold_in_hook, .arg = &hooks});
    CHECK_EQ(team_size(pool, 0), 1);
    open_latch(&hooks.released);
    destroy_pool(pool);
}

static int start_inner_teams(int rank, int size, void *unused)
{
    (void)rank, (void)size, (void)unused;
    for (int team = 0; team < 5; team++) {
        CHECK(team_size(NULL, 0) >= 1);
        CHECK_EQ(weir_team_barrier(), 0);
    }
    return 0;
}

static int start_outer_teams(void *pool)
{
    for (int team = 0; team < 10; team++)
        CHECK_EQ(weir_team(pool, 1 + team % 3, start_inner_teams, NULL), 0);
    return 0;
}

static void run_nested_and_concurrent_teams(weir_pool *pool)
{
    outside_thread threads[3];
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], start_outer_teams, pool);
    run_members(pool, 6, start_outer_teams, pool);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    destroy_pool(pool);
}

POOL_TEST(size, nested_and_concurrent_teams_end)
{
    run_nested_and_concurrent_teams(make_pool(workers));
    run_nested_and_concurrent_teams(make_pool_without_spares(workers));
}
