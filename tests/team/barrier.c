/* barrier.c: nobody passes before all have arrived, and nobody waits for a member that never will.
 */
#include "base/spinner.h"
#include "fixtures.h"

enum { BARRIERS = 100, MOST_MEMBERS = 70 };

/* Plain, so that the thread sanitizer checks the barrier's ordering too. */
static int written[2][MOST_MEMBERS];

static int write_then_read_all(int rank, int size, void *wanted)
{
    CHECK_EQ(size, *(const int *)wanted);
    for (int round = 1; round <= BARRIERS; round++) {
        written[round % 2][rank] = round;
        if (round % 16 == rank % 16)
            await_briefly();
        CHECK_EQ(weir_team_barrier(), 0);
        for (int other = 0; other < size; other++)
            CHECK_EQ(written[round % 2][other], round);
    }
    return 0;
}

POOL_TEST(barrier, each_member_sees_what_all_wrote_before_it)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_team(pool, 0, write_then_read_all, &workers), 0);
    destroy_pool(pool);
}

TEST(barrier, trees_of_every_depth_and_with_part_filled_nodes_work)
{
    static const int sizes[] = {3, 4, 5, 16, 17, 21, 64, 65, MOST_MEMBERS};
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        int size = sizes[i];
        weir_pool *pool = make_pool(size);
        CHECK_EQ(weir_team(pool, 0, write_then_read_all, &size), 0);
        destroy_pool(pool);
    }
}

typedef struct {
    weir_pool *pool;
    int leaver, status;
    bool waits_for_others; /* to park, before it leaves */
    counter refused;
} desertion;

static int leave_after_two(int rank, int size, void *arg)
{
    desertion *plan = arg;
    CHECK_EQ(weir_team_barrier(), 0);
    int second = weir_team_barrier();
    if (rank == plan->leaver % size) {
        if (plan->waits_for_others)
            hold_until_suspended(plan->pool, size - 1 - (rank != 0));
        return plan->status;
    }
    /* A failure cancels the team, which may end the wait of a member that is still in the second.
     */
    CHECK(second == 0 || plan->status);
    CHECK_EQ(weir_team_barrier(), -ECANCELED);
    CHECK_EQ(weir_team_barrier(), -ECANCELED);
    count_up(&plan->refused);
    return plan->status ? -ECANCELED : 0;
}

POOL_TEST(barrier, a_member_that_returns_breaks_only_the_later_ones)
{
    weir_pool *pool = make_pool(workers);
    for (int round = 0; round < 64; round++) {
        desertion plan = {pool, round / 4, round & 1 ? FAILURE : 0, round & 2, 0};
        CHECK_EQ(weir_team(pool, 0, leave_after_two, &plan), plan.status);
        CHECK_EQ(count_of(&plan.refused), workers - 1);
    }
    destroy_pool(pool);
}

static int pass_barrier(void *unused)
{
    (void)unused;
    return weir_team_barrier();
}

static int give_up_alone(int rank, int size, void *given_up)
{
    if (rank == size - 1) {
        await_open(given_up);
    } else if (rank == 0) {
        CHECK_EQ(weir_within(WEIR_MS(1), pass_barrier, NULL), -ETIMEDOUT);
        open_latch(given_up);
        await_briefly();
    } else {
        CHECK_EQ(weir_shield(pass_barrier, NULL), -ECANCELED);
    }
    CHECK_EQ(weir_team_barrier(), -ECANCELED);
    return 0;
}

TEST(barrier, a_member_that_gives_up_its_wait_breaks_it_for_all)
{
    for (int workers = 2; workers <= 8; workers += 3) {
        weir_pool *pool = make_pool(workers);
        latch given_up = 0;
        CHECK_EQ(weir_team(pool, 0, give_up_alone, &given_up), 0);
        destroy_pool(pool);
    }
}

static int pass_barrier_in_body(int64_t index, void *unused)
{
    (void)index;
    CHECK_EQ(pass_barrier(unused), -EINVAL);
    return 0;
}

static int misuse_barrier(int rank, int size, void *unused)
{
    (void)size;
    CHECK_EQ(run_as_task(NULL, pass_barrier, NULL), -EINVAL);
    CHECK_EQ(weir_for(0, 10, pass_barrier_in_body, NULL, NULL), 0);
    if (rank > 0)
        CHECK_EQ(weir_blocking(pass_barrier, NULL), -EINVAL);
    return weir_with(&rank, NULL, pass_barrier, unused);
}

POOL_TEST(barrier, only_a_member_itself_may_call_it)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(weir_team_barrier(), -EINVAL);
    CHECK_EQ(run_as_task(pool, pass_barrier, NULL), -EINVAL);
    CHECK_EQ(weir_team(pool, 0, misuse_barrier, NULL), 0);
    CHECK_EQ(weir_team_barrier(), -EINVAL);
    destroy_pool(pool);
}

/* ---- More teams than CPUs ---- */

enum { RIVAL_TEAMS = 8, RIVAL_STEPS = 100 };

static int step_together(int rank, int size, void *arrivals)
{
    for (int step = 1; step <= RIVAL_STEPS; step++) {
        /* Being late makes the others' spins fail, so that they come to offer their CPUs. */
        if (rank == 0 && step <= SPIN_FAILURES_IN_CROWD + 1)
            hold_for(2 * SLOW_WAKE_TIME);
        count_up(arrivals);
        CHECK_EQ(weir_team_barrier(), 0);
        CHECK_LE(step * size, count_of(arrivals));
    }
    return 0;
}

static int run_rival_team(void *pool)
{
    counter arrivals = 0;
    return weir_team_exactly(pool, 2, step_together, &arrivals);
}

POOL_TEST(barrier, holds_for_many_teams_at_once)
{
    weir_pool *pool = make_pool(workers);
    outside_thread callers[RIVAL_TEAMS];
    for (int i = 0; i < RIVAL_TEAMS; i++)
        start_thread(&callers[i], run_rival_team, pool);
    for (int i = 0; i < RIVAL_TEAMS; i++)
        CHECK_EQ(join_thread(&callers[i]), 0);
    destroy_pool(pool);
}

TEST(barrier, a_member_comes_to_offer_its_cpu_only_after_several_spins_fail_in_a_row)
{
    struct spinner spinner = {0};
    for (int failures = 0; failures <= SPIN_FAILURES_IN_CROWD; failures++) {
        struct spin spin = spin_begin_in_team(&spinner);
        CHECK_EQ(spin.budget, SLOW_WAKE_TIME);
        for (int i = 0; i < failures; i++) {
            CHECK_LE(spin_begin_in_team(&spinner).budget, SLOW_WAKE_TIME >> i);
            CHECK(!spin_end_in_team(&spin, false));
        }
        CHECK(spin_end_in_team(&spin, true));
        CHECK_EQ(spin_is_in_crowd(&spinner), failures == SPIN_FAILURES_IN_CROWD);
    }
}
