/* team.c: a roll call hands a member all that the caller wrote, a barrier orders the members' plain
 * data, and the end of a team hands it back. A member that leaves never strands the other. */
#include "scenario.h"

static int before, halves[2][2];

static int exchange_halves(int rank, int size, void *unused)
{
    (void)unused;
    halves[0][rank] = before;
    REQUIRE(weir_team_barrier() == 0);
    halves[1][rank] = halves[0][size - 1 - rank];
    return 0;
}

SCENARIO(team_orders_its_members_writes, 1000)
{
    weir_pool *pool = pool_of(2, 0);
    for (before = 1; before <= 2; before++) {
        REQUIRE(weir_team(pool, 0, exchange_halves, NULL) == 0);
        REQUIRE(halves[1][0] == before && halves[1][1] <= before);
    }
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int do_nothing(int rank, int size, void *unused)
{
    (void)rank, (void)size, (void)unused;
    return 0;
}

static int call_again(int rank, int size, void *unused)
{
    (void)size;
    return rank == 0 ? weir_team(NULL, 0, do_nothing, unused) : 0;
}

/* Only its answer orders a member's reading of the roll before the inner team's call. */
SCENARIO(team_frees_the_roll_once_all_have_answered, 300)
{
    weir_pool *pool = pool_of(2, 0);
    REQUIRE(weir_team(pool, 0, call_again, NULL) == 0);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int leave_or_wait(int rank, int size, void *leaver)
{
    if (size > 1 && rank != *(const int *)leaver)
        REQUIRE(weir_team_barrier() == -ECANCELED);
    return 0;
}

SCENARIO(team_member_that_leaves_breaks_the_barrier, 1000)
{
    weir_pool *pool = pool_of(2, 0);
    int leaver = model_choose(2);
    REQUIRE(weir_team(pool, 0, leave_or_wait, &leaver) == 0);
    REQUIRE(weir_pool_destroy(pool) == 0);
}
