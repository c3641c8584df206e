/* uneven.c: loops that defeat a fixed grain: rising costs, empty bodies, and a few slow ones. */
#include "kernels.h"
#include "loops.h"
#include "measure.h"

#include <math.h>
#include <stdlib.h>

enum {
    SKEW_ITEMS = 20000,
    SKEW_DIVISOR = 16000,
    EMPTY_BODIES = 100000000,
    EMPTY_SAMPLE = 1 << 16,
    TRIVIAL_INDICES = 1000000,
    SLOW_INDICES = 10,
    SLOW_NANOSECONDS = 50000000,
    TURNING_INDICES = 1000,
    QUICK_RUNS = 200,
};

static int64_t skew_steps(int64_t index)
{
    return index * index / SKEW_DIVISOR;
}

/* Floating point, so that no compiler may shorten the chain. */
static int skew_item(int64_t index, void *results)
{
    double value = (double)index;
    for (int64_t step = skew_steps(index); step > 0; step--)
        value = value * 0.9999 + 1;
    ((double *)results)[index] = value;
    return 0;
}

static void run_skew(for_each_fn *for_each)
{
    int64_t count = llround(SKEW_ITEMS * cbrt((double)scaled(SKEW_ITEMS) / SKEW_ITEMS));
    double *results = allocate((size_t)count, sizeof *results);
    double start = wall_time();
    for_each(count, skew_item, results);
    double elapsed = wall_time() - start;
    for (int64_t i = 0; i < count; i++) {
        double expected = 1e4 + ((double)i - 1e4) * pow(0.9999, (double)skew_steps(i));
        VERIFY(fabs(results[i] - expected) < 1e-4);
    }
    report("time", elapsed / 1e6, "ms");
    report_work(count);
    free(results);
}

/* As empty as a body can be while leaving proof that the loop covered its range. */
static int empty_item(int64_t index, void *unused)
{
    (void)unused;
    if (__builtin_expect(index % EMPTY_SAMPLE == 0, 0))
        count_task();
    return 0;
}

static void run_empty(for_each_fn *for_each)
{
    int64_t count = scaled(EMPTY_BODIES);
    tasks_counted.value = 0;
    double start = wall_time();
    for_each(count, empty_item, NULL);
    double elapsed = wall_time() - start;
    VERIFY(tasks_counted.value == (count + EMPTY_SAMPLE - 1) / EMPTY_SAMPLE);
    report("time", elapsed / (double)count, "ns/index");
    report_work(count);
}

struct slow_run {
    int64_t first, end, nanoseconds;
    unsigned char *visits;
};

static int slow_or_trivial(int64_t index, void *arg)
{
    const struct slow_run *run = arg;
    if (index >= run->first && index < run->end)
        burn_cpu(run->nanoseconds);
    run->visits[index]++;
    return 0;
}

static void time_slow(for_each_fn *for_each, int64_t count, struct slow_run run, int visits)
{
    double start = wall_time();
    for_each(count, slow_or_trivial, &run);
    double elapsed = wall_time() - start;
    for (int64_t i = 0; i < count; i++)
        VERIFY(run.visits[i] == visits);
    report("time", elapsed / 1e6, "ms");
    report_work(count);
    free(run.visits);
}

static void run_slow(for_each_fn *for_each, int64_t first)
{
    struct slow_run run = {first, first + SLOW_INDICES, scaled(SLOW_NANOSECONDS),
                           allocate(TRIVIAL_INDICES, 1)};
    time_slow(for_each, TRIVIAL_INDICES, run, 1);
}

/* The same loop runs many times with nothing slow in it, and then once with a slow tail. */
static void run_turning(for_each_fn *for_each, int64_t slow_indices)
{
    struct slow_run run = {TURNING_INDICES, TURNING_INDICES,
                           SLOW_INDICES * scaled(SLOW_NANOSECONDS) / slow_indices,
                           allocate(TURNING_INDICES, 1)};
    for (int quick = 0; quick < QUICK_RUNS; quick++)
        for_each(TURNING_INDICES, slow_or_trivial, &run);
    run.first -= slow_indices;
    time_slow(for_each, TURNING_INDICES, run, QUICK_RUNS + 1);
}

void offer_uneven_loops(for_each_fn *for_each)
{
    if (chosen("loop_skew"))
        run_skew(for_each);
    if (chosen("loop_empty"))
        run_empty(for_each);
    if (chosen("slow_start"))
        run_slow(for_each, 0);
    if (chosen("slow_middle"))
        run_slow(for_each, TRIVIAL_INDICES / 2);
    if (chosen("slow_end"))
        run_slow(for_each, TRIVIAL_INDICES - SLOW_INDICES);
    if (chosen("turns_slow"))
        run_turning(for_each, TURNING_INDICES * 9 / 10);
    if (chosen("turns_slow_late"))
        run_turning(for_each, TURNING_INDICES / 100);
}
