/* loop.c: weir on the loop workloads, called from an ordinary thread.
 * Increments and range_8us go through weir_for_range, and the rest through weir_for or, in variant
 * "range", through weir_for_range too. */
#include "kernels.h"
#include "pool.h"

static weir_for_options in_pool;

static int increment_range(int64_t begin, int64_t end, void *arg)
{
    int32_t *cells = arg;
    for (int64_t i = begin; i < end; i++)
        cells[i] += 1;
    return 0;
}

static void increment(int32_t *cells, int count)
{
    VERIFY(weir_for_range(0, count, increment_range, cells, &in_pool) == 0);
}

static void for_each(int64_t count, item_fn *item, void *arg)
{
    VERIFY(weir_for(0, count, item, arg, &in_pool) == 0);
}

static int run_range(int64_t begin, int64_t end, void *body)
{
    run_items(body, begin, end);
    return 0;
}

static void for_each_by_range(int64_t count, item_fn *item, void *arg)
{
    VERIFY(weir_for_range(0, count, run_range, &(struct loop_body){item, arg}, &in_pool) == 0);
}

static void for_range(int64_t count, range_fn *body, void *arg)
{
    VERIFY(weir_for_range(0, count, body, arg, &in_pool) == 0);
}

static int churn_range(int64_t begin, int64_t end, void *visits)
{
    for (int64_t i = begin; i < end; i++)
        churn_item(visits, i);
    return 0;
}

static void churn(uint32_t *visits, int64_t count)
{
    VERIFY(weir_for_range(0, count, churn_range, visits, &in_pool) == 0);
}

struct tile_body {
    tile_fn *body;
    void *arg;
};

static int run_tile(const weir_box *box, void *arg)
{
    const struct tile_body *tile = arg;
    tile->body(box->begin, box->end, tile->arg);
    return 0;
}

static void for_box(int dimensions, const int64_t *sides, const int64_t *tile, tile_fn *body,
                    void *arg)
{
    weir_box space = {.begin = {0}};
    for (int dimension = 0; dimension < dimensions; dimension++)
        space.end[dimension] = sides[dimension];
    VERIFY(weir_for_box(dimensions, &space, tile, run_tile, &(struct tile_body){body, arg},
                        &in_pool) == 0);
}

int main(int argc, char **argv)
{
    weir_pool_options options = {.workers = harness_begin(argc, argv, "range")};
    VERIFY(weir_pool_create(&in_pool.pool, &options) == 0);
    for_each_fn *loop = harness_variant_is("range") ? for_each_by_range : for_each;
    offer_increments(increment);
    offer_loops(loop);
    offer_range(for_range);
    offer_boxes(for_box);
    offer_inlined_loop(churn);
    offer_nested(loop);
    return end_with_pool(in_pool.pool);
}
