/* stream.c: sizes, times and verifies the workloads on pipelines and reductions. */
#include "stream.h"

#include "measure.h"

#include <stdlib.h>

enum { LOOP_PIECES = 64 };

/* Work is counted in steps of the random number generator, which take about 1.5 ns each. */
struct stream_shape {
    const char *name;
    int64_t items;
    int read_steps, middle_steps, end_steps;
    int stage_count;
    struct stream_stage stages[STREAM_MOST_STAGES];
};

static const struct stream_shape *shape;
static for_each_fn *run_loop;
static struct {
    __attribute__((aligned(128))) int64_t length, read;
    __attribute__((aligned(128))) int64_t numbered;
    __attribute__((aligned(128))) int64_t written;
    uint64_t digest;
} stream;

static uint64_t churn(uint64_t state, int steps)
{
    for (int step = 0; step < steps; step++) {
        state = next_random(state);
        __asm__ volatile("" : "+r"(state));
    }
    return state;
}

bool stream_read(struct stream_item *item)
{
    if (stream.read == stream.length)
        return false;
    item->number = stream.read++;
    item->digest = churn((uint64_t)item->number, shape->read_steps);
    return true;
}

static void compute(struct stream_item *item)
{
    item->digest = churn(item->digest, shape->middle_steps);
}

static void number(struct stream_item *item)
{
    VERIFY(item->number == stream.numbered++);
    item->digest = churn(item->digest, shape->end_steps);
}

static int compute_piece(int64_t index, void *pieces)
{
    uint64_t *piece = (uint64_t *)pieces + index * 16;
    *piece = churn(*piece, shape->middle_steps / LOOP_PIECES);
    return 0;
}

static void compute_as_loop(struct stream_item *item)
{
    uint64_t pieces[LOOP_PIECES * 16]; /* each on cache lines of its own */
    for (size_t i = 0; i < LOOP_PIECES; i++)
        pieces[i * 16] = item->digest + i;
    run_loop(LOOP_PIECES, compute_piece, pieces);
    for (size_t i = 0; i < LOOP_PIECES; i++)
        item->digest += pieces[i * 16];
}

static void write_item(struct stream_item *item)
{
    VERIFY(item->number == stream.written++);
    stream.digest = next_random(stream.digest) + churn(item->digest, shape->end_steps);
}

static const struct stream_shape shapes[] = {
    {"pipeline_fine",
     30000,
     200,
     1500,
     200,
     4,
     {{compute, false}, {number, true}, {compute, false}, {write_item, true}}},
    {"pipeline_coarse",
     500,
     20000,
     80000,
     20000,
     4,
     {{compute, false}, {number, true}, {compute, false}, {write_item, true}}},
    {"pipeline_loop", 150, 60000, 640000, 30000, 2, {{compute_as_loop, true}, {write_item, true}}},
    {"pipeline_source", 5000, 14000, 0, 0, 2, {{compute, false}, {write_item, true}}},
};

static void run_serially(const struct stream_stage *stages, int count)
{
    for (struct stream_item item; stream_read(&item);) {
        for (int i = 0; i < count; i++)
            stages[i].fn(&item);
    }
}

/* Returns the digest of the whole stream. */
static uint64_t run_stream(void (*run)(const struct stream_stage *, int), for_each_fn *for_each)
{
    stream.length = scaled(shape->items);
    stream.read = stream.numbered = stream.written = 0;
    stream.digest = 0;
    run_loop = for_each;
    run(shape->stages, shape->stage_count);
    VERIFY(stream.written == stream.length);
    return stream.digest;
}

void offer_pipelines(void (*run)(const struct stream_stage *stages, int count),
                     for_each_fn *for_each)
{
    for (shape = shapes; shape < shapes + LENGTH(shapes); shape++) {
        if (!chosen(shape->name))
            continue;
        double cpu = cpu_time(), start = wall_time();
        uint64_t digest = run_stream(run, for_each);
        report("time", (wall_time() - start) / 1e3 / (double)stream.length, "us/item");
        report("cpu", (cpu_time() - cpu) / 1e3 / (double)stream.length, "us/item");
        report_work(stream.length);
        VERIFY(digest == run_stream(run_serially, for_each_serially));
    }
}

struct histogram {
    void (*count_values)(const uint16_t *values, int64_t count, uint32_t *bins);
    uint16_t *values;
    int64_t count;
    uint32_t bins[HISTOGRAM_BINS];
};

static void make_histogram(void *arg)
{
    struct histogram *histogram = arg;
    histogram->count_values(histogram->values, histogram->count, histogram->bins);
}

void offer_histogram(void (*count_values)(const uint16_t *values, int64_t count, uint32_t *bins))
{
    static struct histogram histogram;
    if (!chosen("histogram"))
        return;
    histogram.count_values = count_values;
    histogram.count = scaled(1 << 24);
    histogram.values = allocate((size_t)histogram.count, sizeof *histogram.values);
    uint64_t state = 1;
    for (int64_t i = 0; i < histogram.count; i++)
        histogram.values[i] = (uint16_t)((state = next_random(state)) >> 48);
    int64_t calls;
    report("time", time_repeated(make_histogram, &histogram, &calls) / 1e6, "ms");
    report_work(calls);
    for (int64_t i = 0; i < histogram.count; i++)
        histogram.bins[histogram.values[i]]--;
    for (size_t bin = 0; bin < HISTOGRAM_BINS; bin++)
        VERIFY(histogram.bins[bin] == 0);
    free(histogram.values);
}
