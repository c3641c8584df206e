/* sums.c: reductions and scans of floats, from too short to share to just long enough; and a
 * reduction into a vector. */
#include "measure.h"
#include "stream.h"

#include <stdlib.h>

static const struct {
    const char *sum, *scan;
    int64_t count;
} sizes[] = {
    {"sum_1k", "scan_1k", 1000},
    {"sum_10k", "scan_10k", 10000},
    {"sum_30k", "scan_30k", 30000},
};

struct summing {
    sum_fn *sum;
    scan_fn *scan;
    int64_t count;
    float *terms, *sums;
};

float sum_range(const float *terms, int64_t begin, int64_t end, float total)
{
    for (int64_t i = begin; i < end; i++)
        total += terms[i];
    return total;
}

float scan_range(const float *terms, float *sums, int64_t begin, int64_t end, float total)
{
    for (int64_t i = begin; i < end; i++)
        sums[i] = total += terms[i];
    return total;
}

static void sum_once(void *arg)
{
    const struct summing *run = arg;
    VERIFY(run->sum(run->terms, run->count) == (float)run->count);
}

static void scan_once(void *arg)
{
    const struct summing *run = arg;
    run->scan(run->terms, run->sums, run->count);
}

static void time_summing(struct summing run)
{
    run.terms = allocate((size_t)run.count, sizeof *run.terms);
    run.sums = allocate((size_t)run.count, sizeof *run.sums);
    for (int64_t i = 0; i < run.count; i++)
        run.terms[i] = 1;
    int64_t calls;
    report("time", time_repeated(run.scan ? scan_once : sum_once, &run, &calls) / 1e3, "us/call");
    for (int64_t i = 0; run.scan && i < run.count; i++)
        VERIFY(run.sums[i] == (float)(i + 1));
    report_work(calls);
    free(run.terms);
    free(run.sums);
}

void offer_sums(sum_fn *sum, scan_fn *scan)
{
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        if (chosen(sizes[i].sum))
            time_summing((struct summing){.sum = sum, .count = sizes[i].count});
        if (chosen(sizes[i].scan))
            time_summing((struct summing){.scan = scan, .count = sizes[i].count});
    }
}

enum { FILTERED = 300000 };

static int32_t candidates[FILTERED];
static void (*filter_values)(const int32_t *values, int64_t count);
static bool verifies_each;

void verify_filtered(const int32_t *kept, size_t count)
{
    VERIFY(count == FILTERED / 4);
    for (size_t i = 0; verifies_each && i < count; i++)
        VERIFY(kept[i] == (int32_t)(4 * i));
}

static void filter_once(void *unused)
{
    (void)unused;
    filter_values(candidates, FILTERED);
}

void offer_filter(void (*filter)(const int32_t *values, int64_t count))
{
    if (!chosen("filter"))
        return;
    filter_values = filter;
    for (int32_t i = 0; i < FILTERED; i++)
        candidates[i] = i;
    int64_t calls;
    report("time", time_repeated(filter_once, NULL, &calls) / 1e3, "us/call");
    verifies_each = true;
    filter_once(NULL);
    report_work(calls + 1);
}
