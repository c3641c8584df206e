/* increments.c: loops whose bodies vectorise. One is too short to be worth sharing, and runs back
 * to back and after a rest. The other is longer, for a runtime to run with its ways to stop a loop.
 */
#include "measure.h"

#include <float.h>
#include <math.h>
#include <stdalign.h>
#include <stdlib.h>

enum { CELLS = 1000, COLD_LOOPS = 200, REST_NANOSECONDS = 2000000 };

static alignas(128) int32_t cells[CELLS];
static void (*increment_cells)(int32_t *cells, int count);

static void run_loop(void *unused)
{
    (void)unused;
    increment_cells(cells, CELLS);
}

static void verify_cells(int64_t loops)
{
    for (int i = 0; i < CELLS; i++)
        VERIFY(cells[i] == loops);
    report_work(loops);
}

static void run_hot(void)
{
    int64_t loops;
    report("time", time_repeated(run_loop, NULL, &loops), "ns/loop");
    verify_cells(loops);
}

static void run_cold(void)
{
    int64_t loops = scaled(COLD_LOOPS);
    double *times = allocate((size_t)loops, sizeof *times);
    run_loop(NULL);
    double cpu_start = cpu_time();
    for (int64_t i = 0; i < loops; i++) {
        pause_for(REST_NANOSECONDS);
        double start = wall_time();
        run_loop(NULL);
        times[i] = wall_time() - start;
    }
    double cpu = cpu_time() - cpu_start;
    report("time", median(times, (size_t)loops) / 1e3, "us/loop");
    report("cpu", cpu / (double)loops / 1e3, "us/loop");
    verify_cells(loops + 1);
    free(times);
}

void offer_increments(void (*increment)(int32_t *cells, int count))
{
    increment_cells = increment;
    if (chosen("loop_hot"))
        run_hot();
    if (chosen("loop_cold"))
        run_cold();
}

enum { TERMS = 100000 };

static alignas(128) float sums[TERMS], terms[TERMS];
static void (*add_terms)(float *sums, const float *terms, int64_t count);

static void run_addition(void *unused)
{
    (void)unused;
    add_terms(sums, terms, TERMS);
}

void offer_guarded_loop(void (*add)(float *sums, const float *terms, int64_t count))
{
    if (!chosen("guarded_loop"))
        return;
    add_terms = add;
    for (int i = 0; i < TERMS; i++)
        terms[i] = 1;
    int64_t loops;
    report("time", time_repeated(run_addition, NULL, &loops) / 1e3, "us/loop");
    for (int i = 0; i < TERMS; i++)
        VERIFY(sums[i] == fminf((float)loops, 1 << FLT_MANT_DIG));
    report_work(loops);
}
