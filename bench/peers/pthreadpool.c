/* pthreadpool.c: pthreadpool, with one call for each index.
 * Variant "tile" makes one call for each tile, with four tiles to a thread. */
#include "harness.h"
#include "kernels.h"

#include <pthreadpool.h>

static pthreadpool_t pool;
static size_t workers;

static size_t tile_size(size_t count)
{
    return (count - 1) / (4 * workers) + 1;
}

static void count_one(void *unused, size_t index)
{
    (void)unused;
    (void)index;
    count_task();
}

static void start(void)
{
    pool = pthreadpool_create(workers);
    VERIFY(pool);
    pthreadpool_parallelize_1d(pool, count_one, NULL, workers, 0);
}

static void increment_one(void *cells, size_t index)
{
    ((int32_t *)cells)[index] += 1;
}

static void increment(int32_t *cells, int count)
{
    pthreadpool_parallelize_1d(pool, increment_one, cells, (size_t)count, 0);
}

static void increment_tile(void *cells, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        increment_one(cells, i);
}

static void increment_by_tile(int32_t *cells, int count)
{
    size_t size = (size_t)count;
    pthreadpool_parallelize_1d_tile_1d(pool, increment_tile, cells, size, tile_size(size), 0);
}

static void run_one(void *arg, size_t index)
{
    const struct loop_body *body = arg;
    body->item((int64_t)index, body->arg);
}

static void for_each(int64_t count, item_fn *item, void *arg)
{
    pthreadpool_parallelize_1d(pool, run_one, &(struct loop_body){item, arg}, (size_t)count, 0);
}

static void run_tile(void *body, size_t first, size_t count)
{
    run_items(body, (int64_t)first, (int64_t)(first + count));
}

static void for_each_by_tile(int64_t count, item_fn *item, void *arg)
{
    size_t size = (size_t)count;
    struct loop_body body = {item, arg};
    pthreadpool_parallelize_1d_tile_1d(pool, run_tile, &body, size, tile_size(size), 0);
}

int main(int argc, char **argv)
{
    workers = (size_t)harness_begin(argc, argv, "tile");
    bool tiled = harness_variant_is("tile");
    offer_startup(start);
    offer_increments(tiled ? increment_by_tile : increment);
    offer_loops(tiled ? for_each_by_tile : for_each);
    pthreadpool_destroy(pool);
    return harness_end();
}
