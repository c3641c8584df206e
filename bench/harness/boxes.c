/* boxes.c: loops over two and three dimensions, in tiles of a size that suits the cache. */
#include "measure.h"

#include <stdlib.h>

enum { MATRIX_SIDE = 1000, MATRIX_TILE = 32, GRID_SIDE = 130, GRID_TILE = 8 };

struct boxes {
    for_box_fn *for_box;
    float *from, *to;
};

static void transpose_tile(const int64_t *begin, const int64_t *end, void *arg)
{
    const struct boxes *boxes = arg;
    const float *from = boxes->from;
    float *restrict to = boxes->to;
    for (int64_t row = begin[0]; row < end[0]; row++)
        for (int64_t column = begin[1]; column < end[1]; column++)
            to[row * MATRIX_SIDE + column] = from[column * MATRIX_SIDE + row];
}

static void transpose(void *arg)
{
    const int64_t sides[] = {MATRIX_SIDE, MATRIX_SIDE}, tile[] = {MATRIX_TILE, MATRIX_TILE};
    ((struct boxes *)arg)->for_box(2, sides, tile, transpose_tile, arg);
}

/* The box counts the grid's inner cells. */
static void relax_tile(const int64_t *begin, const int64_t *end, void *arg)
{
    enum { ROW = GRID_SIDE, PLANE = GRID_SIDE * GRID_SIDE };
    const struct boxes *boxes = arg;
    for (int64_t plane = begin[0]; plane < end[0]; plane++) {
        for (int64_t row = begin[1]; row < end[1]; row++) {
            int64_t start = (plane + 1) * PLANE + (row + 1) * ROW + 1;
            const float *from = boxes->from + start;
            float *restrict to = boxes->to + start;
            for (int64_t i = begin[2]; i < end[2]; i++)
                to[i] = (from[i - PLANE] + from[i - ROW] + from[i - 1] + from[i] + from[i + 1] +
                         from[i + ROW] + from[i + PLANE]) /
                        7;
        }
    }
}

static void relax_grid(void *arg)
{
    const int64_t sides[] = {GRID_SIDE - 2, GRID_SIDE - 2, GRID_SIDE - 2};
    const int64_t tile[] = {GRID_TILE, GRID_TILE, GRID_SIDE - 2};
    ((struct boxes *)arg)->for_box(3, sides, tile, relax_tile, arg);
}

static void for_whole_box(int dimensions, const int64_t *sides, const int64_t *tile, tile_fn *body,
                          void *arg)
{
    (void)dimensions, (void)tile;
    body((const int64_t[3]){0}, sides, arg);
}

static void run_boxes(for_box_fn *for_box, void (*pass)(void *), size_t cells)
{
    struct boxes tiled = {for_box, allocate(cells, sizeof(float)), allocate(cells, sizeof(float))};
    struct boxes whole = {for_whole_box, tiled.from, allocate(cells, sizeof(float))};
    uint64_t state = 1;
    for (size_t i = 0; i < cells; i++)
        tiled.from[i] = (float)((state = next_random(state)) >> 48);
    int64_t passes;
    report("time", time_repeated(pass, &tiled, &passes) / 1e3, "us/pass");
    report_work(passes);
    pass(&whole);
    for (size_t i = 0; i < cells; i++)
        VERIFY(tiled.to[i] == whole.to[i]);
    free(whole.to);
    free(tiled.to);
    free(tiled.from);
}

void offer_boxes(for_box_fn *for_box)
{
    if (chosen("transpose"))
        run_boxes(for_box, transpose, (size_t)MATRIX_SIDE * MATRIX_SIDE);
    if (chosen("stencil_3d"))
        run_boxes(for_box, relax_grid, (size_t)GRID_SIDE * GRID_SIDE * GRID_SIDE);
}
