/* team.c: weir on the team workloads, called from an ordinary thread.
 * weir_team takes only the workers that are free, so each member checks that it got them all.
 * Variant "exactly" calls weir_team_exactly. */
#include "pool.h"

static weir_pool *pool;
static int workers;
static __typeof__(weir_team) *start_team;

struct call {
    member_fn *member;
};

static int run_member(int rank, int size, void *arg)
{
    const struct call *call = arg;
    VERIFY(size == workers);
    call->member(rank, size);
    return 0;
}

static void team(member_fn *member)
{
    VERIFY(start_team(pool, workers, run_member, &(struct call){member}) == 0);
}

static void barrier(void)
{
    VERIFY(weir_team_barrier() == 0);
}

static int run_any_member(int rank, int size, void *call)
{
    ((const struct call *)call)->member(rank, size);
    return 0;
}

/* In variant "no-teams", each caller does all its own work. */
static void team_of_any_size(member_fn *member)
{
    int most = harness_variant_is("no-teams") ? 1 : workers;
    VERIFY(weir_team(pool, most, run_any_member, &(struct call){member}) == 0);
}

int main(int argc, char **argv)
{
    workers = harness_begin(argc, argv, "exactly no-teams");
    start_team = harness_variant_is("exactly") ? weir_team_exactly : weir_team;
    VERIFY(weir_pool_create(&pool, &(weir_pool_options){.workers = workers}) == 0);
    offer_teams(workers, team, barrier);
    offer_team_crowd(team_of_any_size, barrier);
    return end_with_pool(pool);
}
