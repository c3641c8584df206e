/* openmp.c: weir and OpenMP in one process. It is built both as a program and as a plugin, and
 * openmp.sh runs each under several settings. CPUS is how many the process was started with,
 * and WORKERS what a pool gets without OpenMP. */
#include "fixtures.h"

#include <sched.h>
#include <stdlib.h>

void plugin_main(void);

static int number_in(const char *variable)
{
    const char *value = getenv(variable);
    CHECK(value != NULL);
    return (int)strtol(value, NULL, 10);
}

static int cpus_of_thread(void)
{
    cpu_set_t mask;
    CHECK_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
    return CPU_COUNT(&mask);
}

static int count_cpus_of_thread(void *count)
{
    *(int *)count = cpus_of_thread();
    return 0;
}

static int count_cpus_of_region(void *count)
{
    cpu_set_t all;
    CPU_ZERO(&all);
#pragma omp parallel
    {
        cpu_set_t own;
        CHECK_EQ(sched_getaffinity(0, sizeof own, &own), 0);
#pragma omp critical
        CPU_OR(&all, &all, &own);
    }
    *(int *)count = CPU_COUNT(&all);
    return 0;
}

static void check_loops_inside_a_region(weir_pool *pool)
{
    counter threads = 0, calls = 0;
#pragma omp parallel
    {
        count_up(&threads);
        CHECK_EQ(weir_for(0, 100, count_index, &calls, &(weir_for_options){.pool = pool}), 0);
    }
    CHECK_EQ(count_of(&calls), 100 * count_of(&threads));
}

void plugin_main(void)
{
    int cpus = number_in("CPUS"), count = 0;
    CHECK_EQ(count_cpus_of_region(&count), 0); /* now every runtime has bound this thread, if any */
    int own = cpus_of_thread();
    CHECK(getenv("OMP_PLACES") ? own == 1 : own == cpus);

    weir_pool *pool = make_pool(0);
    CHECK_EQ(weir_pool_workers(pool), number_in("WORKERS"));
    CHECK_EQ(cpus_of_thread(), own);
    CHECK_EQ(run_on_pools_thread(pool, count_cpus_of_thread, &count), 0);
    if (getenv("WEIR_PIN") && weir_pool_workers(pool) > 1) {
        CHECK_LE(count, cpus - 1);
    } else {
        CHECK_EQ(count, cpus);
        CHECK_EQ(run_on_pools_thread(pool, count_cpus_of_region, &count), 0);
        CHECK_EQ(count, cpus);
    }
    check_loops_inside_a_region(pool);
    destroy_pool(pool);
}

int main(void)
{
    plugin_main();
    return 0;
}
