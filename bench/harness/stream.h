/* stream.h: the workloads on pipelines and reductions. harness.h says how an offer works. */
#ifndef BENCH_STREAM_H
#define BENCH_STREAM_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { STREAM_MOST_STAGES = 4, STREAM_WINDOW_PER_WORKER = 4, HISTOGRAM_BINS = 65536 };

struct stream_item {
    int64_t number;
    uint64_t digest;
};

struct stream_stage {
    void (*fn)(struct stream_item *item);
    bool in_order;
};

/* Fills the item, or returns false at the end of the stream. */
bool stream_read(struct stream_item *item);
/* pipeline_fine, _coarse, _loop and _source. `run` passes each item that stream_read gives through
 * the stages, with STREAM_WINDOW_PER_WORKER items for each worker. A stage may call `for_each`. */
void offer_pipelines(void (*run)(const struct stream_stage *stages, int count),
                     for_each_fn *for_each);

/* Sets the bins to how often each value occurs. */
void offer_histogram(void (*count_values)(const uint16_t *values, int64_t count, uint32_t *bins));

/* sum_SIZE and scan_SIZE, over floats. `scan` stores the running sum at each index. */
typedef float sum_fn(const float *terms, int64_t count);
typedef void scan_fn(const float *terms, float *sums, int64_t count);
void offer_sums(sum_fn *sum, scan_fn *scan);
/* The serial loops, for a runtime to call on each range. Both return the new total. */
float sum_range(const float *terms, int64_t begin, int64_t end, float total);
float scan_range(const float *terms, float *sums, int64_t begin, int64_t end, float total);

#ifdef __cplusplus
}
#endif

#endif
