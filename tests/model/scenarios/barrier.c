/* barrier.c: the asymmetric fence, and the real rescue and chunk split that rest on it. Here
 * membarrier fences every thread at one instant. The models in ../spin do not assume so. */
#include "platform/barrier.h"

#include "scenario.h"

enum { LEAVES = 6, STALLED_JOBS = 3, INDICES = 12, LONG_INDICES = 24 };

static ATOMIC(bool) light_flag, heavy_flag;
static bool light_side_missed, heavy_side_missed;

static void *pass_light_side(void *unused)
{
    atomic_set(&light_flag, true, RELAXED);
    barrier_light();
    light_side_missed = !atomic_get(&heavy_flag, RELAXED);
    return unused;
}

static void *pass_heavy_side(void *unused)
{
    atomic_set(&heavy_flag, true, RELAXED);
    heavy_side_missed = barrier_heavy() && !atomic_get(&light_flag, RELAXED);
    return unused;
}

static void *prepare_for_another_pool(void *unused)
{
    barrier_prepare();
    return unused;
}

static void *rescue_elsewhere(void *unused)
{
    (void)barrier_heavy();
    return unused;
}

/* A heavy side that reports success has met the light side, however the kernel changes its mind. */
static void meet_beside(void *(*bystander)(void *))
{
    barrier_prepare();
    IN_PARALLEL(pass_light_side, pass_heavy_side, bystander);
    REQUIRE(!(light_side_missed && heavy_side_missed));
}

SCENARIO(barrier_holds_while_a_pool_starts, 10000)
{
    meet_beside(prepare_for_another_pool);
}

SCENARIO(barrier_holds_while_it_is_withdrawn, 30000)
{
    meet_beside(rescue_elsewhere);
}

static int runs[LONG_INDICES];

struct range {
    int begin, end;
};

static int fork_over(void *arg)
{
    struct range *range = arg;
    if (range->end - range->begin == 1)
        return ++runs[range->begin] != 1;
    /* Deep on the left, so that private jobs pile up. */
    struct range left = {range->begin, range->end - 1}, right = {range->end - 1, range->end};
    return weir_both(fork_over, &left, fork_over, &right);
}

static void require_run_once(int count)
{
    for (int index = 0; index < count; index++)
        REQUIRE(runs[index] == 1);
}

static void fork_in_new_pool(void)
{
    weir_pool *pool = pool_of(2 + (int)model_choose(2), 0);
    REQUIRE(weir_run(pool, fork_over, &(struct range){0, LEAVES}) == 0);
    require_run_once(LEAVES);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

SCENARIO(barrier_forks_run_once, 1500)
{
    fork_in_new_pool();
}

SCENARIO(barrier_forks_run_once_by_fences, 1500)
{
    atomic_set(&barrier_mode, BARRIER_SYMMETRIC, RELAXED);
    fork_in_new_pool();
}

static struct meter finished;

static int finish(void *run_count)
{
    ++*(int *)run_count;
    (void)meter_add(&finished, 1);
    return 0;
}

static int fork_and_stall(void *unused)
{
    (void)unused;
    weir_job jobs[STALLED_JOBS];
    for (int index = 0; index < STALLED_JOBS; index++)
        weir_fork(&jobs[index], finish, &runs[index]);
    meter_await(&finished, STALLED_JOBS);
    for (int index = STALLED_JOBS - 1; index >= 0; index--)
        REQUIRE(!weir_reclaim(&jobs[index]));
    return 0;
}

SCENARIO(barrier_rescues_the_forks_of_a_stalled_owner, 1000)
{
    kernel_allow_membarrier();
    weir_pool *pool = pool_of(2, 0);
    REQUIRE(weir_run(pool, fork_and_stall, NULL) == 0);
    require_run_once(STALLED_JOBS);
    REQUIRE(weir_pool_destroy(pool) == 0);
}

static int run_index(int64_t index, void *unused)
{
    (void)unused;
    model_step();
    return ++runs[index] != 1;
}

SCENARIO(barrier_indices_run_once, 1500)
{
    weir_for_options options = {.pool = pool_of(2 + (int)model_choose(2), 0)};
    REQUIRE(weir_for(0, INDICES, run_index, NULL, &options) == 0);
    require_run_once(INDICES);
    REQUIRE(weir_pool_destroy(options.pool) == 0);
}

static int run_index_unevenly(int64_t index, void *unused)
{
    if (index % 4 == 2)
        kernel_pass_time(2 * SPIN_LONGEST);
    return run_index(index, unused);
}

/* Quick indices make chunks of several, and slow ones make those stale. */
SCENARIO(barrier_splits_a_chunk_that_turns_slow, 1500)
{
    kernel_allow_membarrier();
    kernel_set_tick(CHUNK_TIME / 4);
    weir_for_options options = {.pool = pool_of(2, 0)};
    REQUIRE(weir_for(0, LONG_INDICES, run_index_unevenly, NULL, &options) == 0);
    require_run_once(LONG_INDICES);
    REQUIRE(weir_pool_destroy(options.pool) == 0);
}
