/* stream.c: weir_pipeline, and weir_reduce on a wide accumulator at its default grain. */
#include "stream.h"

#include "pool.h"

static int read_item(void *item, void *stages)
{
    (void)stages;
    return stream_read(item) ? 0 : WEIR_STOP;
}

#define STAGE(index)                                                                               \
    static int stage_##index(void *item, void *stages)                                             \
    {                                                                                              \
        ((const struct stream_stage *)stages)[index].fn(item);                                     \
        return 0;                                                                                  \
    }
STAGE(0)
STAGE(1)
STAGE(2)
STAGE(3)

static void run_pipeline(const struct stream_stage *stages, int count)
{
    weir_stage own[STREAM_MOST_STAGES] = {
        {.fn = stage_0}, {.fn = stage_1}, {.fn = stage_2}, {.fn = stage_3}};
    for (int i = 0; i < count; i++)
        own[i].in_order = stages[i].in_order;
    const weir_pipeline_spec spec = {.item_size = sizeof(struct stream_item),
                                     .read = read_item,
                                     .window = STREAM_WINDOW_PER_WORKER * weir_pool_workers(NULL),
                                     .stages = own,
                                     .stage_count = count};
    VERIFY(weir_pipeline(&spec, (void *)stages) == 0);
}

static void for_each(int64_t count, item_fn *item, void *arg)
{
    VERIFY(weir_for(0, count, item, arg, NULL) == 0);
}

static int count_range(int64_t begin, int64_t end, void *bins, void *values)
{
    for (int64_t i = begin; i < end; i++)
        ((uint32_t *)bins)[((const uint16_t *)values)[i]]++;
    return 0;
}

static void add_bins(void *left, const void *right, void *values)
{
    (void)values;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        ((uint32_t *)left)[bin] += ((const uint32_t *)right)[bin];
}

static void count_values(const uint16_t *values, int64_t count, uint32_t *bins)
{
    static uint32_t empty[HISTOGRAM_BINS];
    const weir_reducer reducer = {
        .size = sizeof empty, .identity = empty, .fold = count_range, .combine = add_bins};
    VERIFY(weir_reduce(0, count, &reducer, (void *)values, bins) == 0);
}

struct arrays {
    const float *terms;
    float *sums;
};

static int add_terms(int64_t begin, int64_t end, void *total, void *arg)
{
    const struct arrays *arrays = arg;
    *(float *)total = sum_range(arrays->terms, begin, end, *(float *)total);
    return 0;
}

static void add_totals(void *left, const void *right, void *arrays)
{
    (void)arrays;
    *(float *)left += *(const float *)right;
}

static int store_sums(int64_t begin, int64_t end, const void *before, void *arg)
{
    const struct arrays *arrays = arg;
    (void)scan_range(arrays->terms, arrays->sums, begin, end, *(const float *)before);
    return 0;
}

static const float zero;
static const weir_reducer adder = {
    .size = sizeof zero, .identity = &zero, .fold = add_terms, .combine = add_totals};

static float sum(const float *terms, int64_t count)
{
    float total;
    VERIFY(weir_reduce(0, count, &adder, &(struct arrays){terms, NULL}, &total) == 0);
    return total;
}

static void scan(const float *terms, float *sums, int64_t count)
{
    VERIFY(weir_scan(0, count, &adder, store_sums, &(struct arrays){terms, sums}, NULL) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_pipelines(run_pipeline, for_each);
    offer_sums(sum, scan);
    offer_histogram(count_values);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
