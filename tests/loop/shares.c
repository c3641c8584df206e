/* shares.c: a loop does not wait for a worker that has not come, and loops that follow each other,
 * or run together, keep their indices apart. */
#include "probe.h"

enum { INDICES = 3000, CALLERS = 6 };

POOL_TEST(shares, a_loop_ends_while_every_worker_is_busy)
{
    weir_pool *pool = make_pool(workers);
    occupation busy;
    occupy_workers(&busy, pool, workers);
    check_completes(&(probe){.end = PROBE_VISITS, .options.pool = pool});
    probe stopped = {.end = 1000, .options = {.pool = pool, .timeout = -1}};
    CHECK_EQ(run_probe(&stopped), -ETIMEDOUT);
    release_workers(&busy);
    destroy_pool(pool);
}

static int add_to_cells(int64_t begin, int64_t end, void *cells)
{
    for (int64_t index = begin; index < end; index++) {
        ((int *)cells)[index]++;
        if (index % 500 == 0)
            stagger((int)index / 500 % 2);
    }
    return 0;
}

static int run_many_loops(void *pool)
{
    int cells[INDICES] = {0}, rounds = TEST_SCALE(200, 30);
    for (int round = 0; round < rounds; round++)
        CHECK_EQ(weir_for_range(0, INDICES, add_to_cells, cells, &(weir_for_options){.pool = pool}),
                 0);
    for (int index = 0; index < INDICES; index++)
        CHECK_EQ(cells[index], rounds);
    return 0;
}

/* There are more callers than the pool has boards. */
POOL_TEST(shares, many_callers_run_loop_after_loop)
{
    weir_pool *pool = make_pool(workers);
    outside_thread callers[CALLERS];
    for (int caller = 0; caller < CALLERS; caller++)
        start_thread(&callers[caller], run_many_loops, pool);
    for (int caller = 0; caller < CALLERS; caller++)
        CHECK_EQ(join_thread(&callers[caller]), 0);
    destroy_pool(pool);
}
