/* loop_box.c: weir_for_box, which is a loop over the numbers of a box's tiles. */
#include "loop/loop.h"

enum { MOST_DIMENSIONS = 3 };

struct tiled_loop {
    struct loop loop;
    int (*body)(const weir_box *box, void *arg);
    int dimensions;
    struct axis {
        uint64_t begin, length, tile, tiles;
    } axes[MOST_DIMENSIONS];
};

static void axis_set_tile(struct axis *axis, uint64_t tile)
{
    axis->tile = tile;
    axis->tiles = axis->length / tile + (axis->length % tile != 0);
}

/* -1 if there are more than a loop can number. */
static int64_t tiles_count(const struct tiled_loop *tiled)
{
    int64_t count = 1;
    bool overflows = false;
    for (int dimension = 0; dimension < tiled->dimensions; dimension++) {
        if (tiled->axes[dimension].tiles == 0)
            return 0;
        overflows |= __builtin_mul_overflow(count, tiled->axes[dimension].tiles, &count);
    }
    return overflows ? -1 : count;
}

/* The axis along which to halve a tile, or NULL if a tile is one cell. The contiguous one comes
 * last, since whole rows suit vectors and prefetching. */
static struct axis *tiles_next_axis(struct tiled_loop *tiled)
{
    struct axis *last = &tiled->axes[tiled->dimensions - 1], *longest = NULL;
    for (struct axis *axis = tiled->axes; axis < last; axis++) {
        if (axis->tile > (longest ? longest->tile : 1))
            longest = axis;
    }
    return longest || last->tile <= 1 ? longest : last;
}

static int tiles_lanes_wanted(const weir_for_options *options)
{
    if (options && options->limit > 0)
        return options->limit;
    /* If there is no pool, the loop will say why. */
    weir_pool *pool = options ? options->pool : NULL;
    return pool_resolve(&pool) == 0 ? pool->scheduler.worker_count : 1;
}

static void tiles_choose(struct tiled_loop *tiled, const weir_for_options *options)
{
    int64_t wanted = (int64_t)PARTS_PER_LANE * tiles_lanes_wanted(options);
    for (struct axis *axis; tiles_count(tiled) < wanted && (axis = tiles_next_axis(tiled));)
        axis_set_tile(axis, axis->tile - axis->tile / 2);
}

/* `arg` may be a lane's own state, so the tiling is found through the context. */
static int tile_run(int64_t number, void *arg)
{
    const struct tiled_loop *tiled = CONTAINER_OF(context_current()->loop, struct tiled_loop, loop);
    weir_box box = {.end = {1, 1, 1}};
    uint64_t rest = (uint64_t)number;
    for (int dimension = tiled->dimensions - 1; dimension >= 0; dimension--) {
        const struct axis *axis = &tiled->axes[dimension];
        uint64_t offset = rest % axis->tiles * axis->tile;
        rest /= axis->tiles;
        box.begin[dimension] = (int64_t)(axis->begin + offset);
        box.end[dimension] =
            (int64_t)(axis->begin + offset + MINIMUM(axis->tile, axis->length - offset));
    }
    return tiled->body(&box, arg);
}

/* Returns 0 or -EINVAL. Without a tile size, the whole space is one tile. */
static int tiles_lay_out(struct tiled_loop *tiled, const weir_box *space, const int64_t *tile)
{
    if (tiled->dimensions < 1 || tiled->dimensions > MOST_DIMENSIONS || !space || !tiled->body)
        return -EINVAL;
    for (int dimension = 0; dimension < tiled->dimensions; dimension++) {
        struct axis *axis = &tiled->axes[dimension];
        int64_t begin = space->begin[dimension], end = space->end[dimension];
        if (tile && tile[dimension] < 1)
            return -EINVAL;
        axis->begin = (uint64_t)begin;
        axis->length = begin < end ? (uint64_t)end - (uint64_t)begin : 0;
        axis_set_tile(axis, tile ? (uint64_t)tile[dimension] : MAXIMUM(axis->length, 1));
    }
    return 0;
}

int weir_for_box(int dimensions, const weir_box *space, const int64_t *tile,
                 int (*body)(const weir_box *box, void *arg), void *arg,
                 const weir_for_options *options)
{
    struct tiled_loop tiled;
    tiled.body = body;
    tiled.dimensions = dimensions;
    int status = tiles_lay_out(&tiled, space, tile);
    if (status == 0 && tiles_count(&tiled) < 0)
        status = -EOVERFLOW;
    if (status) {
        if (options && options->result)
            *options->result = (weir_for_result){0};
        return status;
    }
    if (!tile && tiles_count(&tiled) > 0)
        tiles_choose(&tiled, options);
    tiled.loop.body = (struct loop_body){.index = tile_run, .kind = (uintptr_t)body};
    return loop_run(&tiled.loop, 0, tiles_count(&tiled), arg, options);
}
