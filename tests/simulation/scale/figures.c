/* figures.c: runs rounds of a shape, and keeps account of which CPU did what, and when. The model
 * charges nothing for this bookkeeping. */
#include "scale/scale.h"

#include "platform/compiler.h"

#include <stdlib.h>
#include <string.h>

enum { WARMING_ROUNDS = 3, STACK_SIZE = 128 << 10 };

static const struct shape *shape;
static int cpus;
static int64_t indices;
static weir_time serial_time; /* of a round */
static uint8_t *last_cpu_of;  /* each index */

/* What each CPU has done in this round. */
static struct account {
    OWN_CACHE_LINE weir_time first_start;
    int64_t done, kept;
} accounts[MOST_CPUS];

int measured_cpus(void)
{
    return cpus;
}

/* In a skewed shape, the cost of an index rises evenly from nothing to twice the mean. */
static weir_time cost_below(int64_t index)
{
    return shape->is_skewed ? shape->mean_cost * index * index / indices : shape->mean_cost * index;
}

static struct account *enter_work(int cpu, int64_t amount)
{
    struct account *account = &accounts[cpu];
    if (account->done == 0)
        account->first_start = host_now();
    account->done += amount;
    return account;
}

void work_for(weir_time duration)
{
    (void)enter_work(host_cpu(), duration);
    host_compute(duration);
}

void work_on(int64_t begin, int64_t end)
{
    uint8_t cpu = (uint8_t)host_cpu();
    struct account *account = enter_work(cpu, end - begin);
    int64_t kept = 0;
    for (int64_t index = begin; index < end; index++)
        kept += last_cpu_of[index] == cpu;
    account->kept += kept;
    if (kept < end - begin)
        memset(&last_cpu_of[begin], cpu, (size_t)(end - begin));
    host_compute(cost_below(end) - cost_below(begin));
}

/* Adds the round's share to the means, and returns how long it took. */
static weir_time run_round(weir_pool *pool, struct figures *means, double share)
{
    if (shape->pause > 0)
        host_sleep(shape->pause);
    memset(accounts, 0, (size_t)cpus * sizeof *accounts);
    weir_time began = host_now(), last_start = began;
    shape->run(pool, indices);
    weir_time elapsed = host_now() - began;

    int64_t done = 0;
    for (const struct account *account = accounts; account < accounts + cpus; account++) {
        done += account->done;
        last_start = MAXIMUM(last_start, account->first_start);
        means->cpus_used += account->done > 0 ? share : 0;
        means->kept_percent += share * 100 * (double)account->kept / (double)indices;
    }
    serial_time = shape->counts_time ? done : cost_below(indices);
    if (!shape->counts_time && done != indices)
        fail("%s ran %lld indices of %lld", shape->name, (long long)done, (long long)indices);
    means->last_start += share * (double)(last_start - began);
    return elapsed;
}

static int compare_times(const void *left, const void *right)
{
    weir_time a = *(const weir_time *)left, b = *(const weir_time *)right;
    return (a > b) - (a < b);
}

static weir_pool *make_pool(void)
{
    weir_pool *pool;
    int status =
        weir_pool_create(&pool, &(weir_pool_options){.workers = cpus, .stack_size = STACK_SIZE});
    if (status != 0)
        fail("no pool: %s", weir_strerror(status));
    host_sleep(WEIR_MS(1));
    return pool;
}

void measure(const struct shape *chosen, int cpu_count, struct figures *figures)
{
    shape = chosen;
    cpus = cpu_count;
    struct graph_size graph = shape->build ? shape->build() : (struct graph_size){0};
    indices = shape->build ? graph.indices : cpus * shape->work / shape->mean_cost;
    int rounds = shape->rounds * host_repeats;
    weir_time *times = calloc((size_t)rounds, sizeof *times);
    last_cpu_of = calloc((size_t)indices, 1);
    if (!times || !last_cpu_of)
        fail("the system has no memory for the figures");
    weir_pool *pool = shape->has_own_threads ? NULL : make_pool();

    *figures = (struct figures){0};
    weir_time first = run_round(pool, figures, 0);
    figures->first_speedup = (double)serial_time / (double)first;
    for (int round = 1; round < WARMING_ROUNDS; round++)
        (void)run_round(pool, figures, 0);
    traffic = (struct traffic){0};
    host_clear_profile();
    for (int round = 0; round < rounds; round++)
        times[round] = run_round(pool, figures, 1.0 / rounds);

    qsort(times, (size_t)rounds, sizeof *times, compare_times);
    weir_time median = times[rounds / 2];
    figures->speedup = (double)serial_time / (double)median;
    figures->allowed_speedup = shape->build ? (double)indices / graph.least_time : 0;
    figures->transfers = (double)traffic.transfers / rounds;
    figures->wakes = (double)traffic.wakes / rounds;
    figures->barriers = (double)traffic.barriers / rounds;
    figures->switches = (double)traffic.switches / rounds;
    free(times);
}
