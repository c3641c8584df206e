/* members.c: what a member inherits, what it may do, and how a team ends. */
#include "fixtures.h"

#include <fenv.h>

static int count_member(int rank, int size, void *count)
{
    (void)rank, (void)size;
    return count_call(count);
}

POOL_TEST(members, bad_arguments_run_nothing)
{
    weir_pool *pool = make_pool(workers);
    counter ran = 0;
    CHECK_EQ(weir_team(pool, 0, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_team(pool, -1, count_member, &ran), -EINVAL);
    CHECK_EQ(count_of(&ran), 0);
    destroy_pool(pool);
}

static int fail_last(int rank, int size, void *started)
{
    if (rank < size - 1) {
        (void)(rank % 2 ? sleep_until_cancelled(started) : compute_until_cancelled(started));
        return OTHER_FAILURE;
    }
    await_count(started, size - 1);
    return FAILURE;
}

POOL_TEST(members, the_first_failure_cancels_the_others_and_is_returned)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    CHECK_EQ(weir_team(pool, 0, fail_last, &started), FAILURE);
    CHECK_EQ(count_of(&started), workers - 1);
    CHECK(!weir_cancelled());
    destroy_pool(pool);
}

static int pass_barrier(void *unused)
{
    (void)unused;
    return weir_team_barrier();
}

/* Rank 0 gives up the barrier, which breaks it, and fails only after the others have. */
static int time_out_at_the_barrier(int rank, int size, void *has_given_up)
{
    CHECK(size > 1);
    if (rank > 0) {
        await_open(has_given_up);
        return weir_team_barrier();
    }
    CHECK_EQ(weir_within(WEIR_MS(1), pass_barrier, NULL), -ETIMEDOUT);
    open_latch(has_given_up);
    hold_until_cancelled();
    return FAILURE;
}

TEST(members, a_real_failure_outranks_the_broken_barrier_that_came_before_it)
{
    for (int workers = 2; workers <= 8; workers *= 4) {
        weir_pool *pool = make_pool(workers);
        latch has_given_up = 0;
        CHECK_EQ(weir_team(pool, 0, time_out_at_the_barrier, &has_given_up), FAILURE);
        destroy_pool(pool);
    }
}

static int wait_for_rank_zero(int rank, int size, void *started)
{
    (void)size;
    if (rank == 0)
        return sleep_until_cancelled(started);
    CHECK_EQ(weir_team_barrier(), -ECANCELED);
    return -ECANCELED;
}

static int run_until_cancelled(void *started)
{
    CHECK_EQ(weir_team(NULL, 0, wait_for_rank_zero, started), -ECANCELED);
    counter ran = 0;
    CHECK_EQ(weir_team(NULL, 0, count_member, &ran), -ECANCELED);
    CHECK_EQ(count_of(&ran), 0);
    return FAILURE;
}

POOL_TEST(members, cancelling_the_caller_cancels_them)
{
    weir_pool *pool = make_pool(workers);
    counter started = 0;
    weir_task *task = spawn(pool, run_until_cancelled, &started);
    hold_until_count(&started, 1);
    weir_task_cancel(task);
    CHECK_EQ(weir_join(task), FAILURE);
    destroy_pool(pool);
}

static int check_inheritance(int rank, int size, void *pool)
{
    (void)rank, (void)size;
    CHECK(weir_value(pool) == pool);
    CHECK_EQ(fegetround(), FE_UPWARD);
    CHECK_EQ(weir_lane(), -1);
    CHECK_EQ(weir_pool_destroy(pool), -EDEADLK);
    return 0;
}

static int start_heirs(void *pool)
{
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    errno = EDOM;
    CHECK_EQ(weir_team(pool, 0, check_inheritance, pool), 0);
    CHECK_EQ(errno, EDOM);
    return fesetround(FE_TONEAREST);
}

POOL_TEST(members, they_have_the_callers_values_mode_and_pool)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_with(pool, pool, start_heirs, pool), 0);
    destroy_pool(pool);
}

static int use_the_pool(int rank, int size, void *count)
{
    (void)rank, (void)size;
    CHECK_EQ(fork_a_tree(NULL), 0);
    CHECK_EQ(weir_team_barrier(), 0);
    run_members(NULL, 10, count_call, count);
    CHECK_EQ(weir_team_barrier(), 0);
    return weir_for(0, 100, count_index, count, NULL);
}

POOL_TEST(members, they_may_fork_spawn_and_loop_while_they_hold_every_worker)
{
    weir_pool *pools[] = {make_pool(workers), make_pool_without_spares(workers)};
    for (int i = 0; i < LENGTH_OF(pools); i++) {
        counter count = 0;
        CHECK_EQ(weir_team(pools[i], 0, use_the_pool, &count), 0);
        CHECK_EQ(count_of(&count), 110 * workers);
        destroy_pool(pools[i]);
    }
}

static int meet_in_pthread_barrier(int rank, int size, void *barrier)
{
    if (rank == 0)
        CHECK_EQ(pthread_barrier_init(barrier, NULL, (unsigned)size), 0);
    CHECK_EQ(weir_team_barrier(), 0);
    for (int round = 0; round < 50; round++) {
        if (round % size == rank)
            await_briefly();
        (void)pthread_barrier_wait(barrier);
    }
    return 0;
}

POOL_TEST(members, they_may_block_on_each_other)
{
    weir_pool *pool = make_pool(workers);
    pthread_barrier_t barrier;
    CHECK_EQ(weir_team(pool, 0, meet_in_pthread_barrier, &barrier), 0);
    CHECK_EQ(pthread_barrier_destroy(&barrier), 0);
    destroy_pool(pool);
}
