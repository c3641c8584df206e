/* boxes.c: weir_for_box covers its space once, in tiles of the size that was asked for. */
#include "probe.h"

#include <stdlib.h>

enum { SIDE = 12 };

typedef struct {
    int dimensions;
    weir_box space;
    const int64_t *tile;
    counter calls, visits[SIDE][SIDE][SIDE];
} covering;

static int cover(const weir_box *box, void *arg)
{
    covering *test = arg;
    int64_t from[3], to[3];
    for (int axis = 0; axis < 3; axis++) {
        bool is_used = axis < test->dimensions;
        from[axis] = box->begin[axis] - (is_used ? test->space.begin[axis] : 0);
        to[axis] = box->end[axis] - (is_used ? test->space.begin[axis] : 0);
        CHECK(0 <= from[axis] && from[axis] < to[axis] && to[axis] <= (is_used ? SIDE : 1));
        if (is_used && test->tile) {
            CHECK_EQ(from[axis] % test->tile[axis], 0);
            CHECK_LE(to[axis] - from[axis], test->tile[axis]);
        }
    }
    for (int64_t i = from[0]; i < to[0]; i++)
        for (int64_t j = from[1]; j < to[1]; j++)
            for (int64_t k = from[2]; k < to[2]; k++)
                count_up(&test->visits[i][j][k]);
    count_up(&test->calls);
    return 0;
}

static void cover_random_box(unsigned *seed)
{
    int64_t tile[3], lengths[3] = {1, 1, 1}, tiles = 1;
    covering test = {.dimensions = 1 + rand_r(seed) % 3, .tile = rand_r(seed) % 3 ? tile : NULL};
    for (int axis = 0; axis < test.dimensions; axis++) {
        lengths[axis] = rand_r(seed) % (SIDE + 1);
        const int64_t begins[] = {0, -5, INT64_MIN, INT64_MAX - lengths[axis]};
        test.space.begin[axis] = begins[rand_r(seed) % LENGTH_OF(begins)];
        test.space.end[axis] = test.space.begin[axis] + lengths[axis];
        tile[axis] = rand_r(seed) % 8 ? 1 + rand_r(seed) % 6 : INT64_MAX;
        tiles *= lengths[axis] / tile[axis] + (lengths[axis] % tile[axis] != 0);
    }
    CHECK_EQ(weir_for_box(test.dimensions, &test.space, test.tile, cover, &test, NULL), 0);
    for (int cell = 0; cell < SIDE * SIDE * SIDE; cell++) {
        int i = cell / SIDE / SIDE, j = cell / SIDE % SIDE, k = cell % SIDE;
        CHECK_EQ(count_of(&test.visits[i][j][k]),
                 i < lengths[0] && j < lengths[1] && k < lengths[2]);
    }
    CHECK(!test.tile || count_of(&test.calls) == tiles);
}

LOOP_TEST(boxes, random_boxes_are_covered_once)
{
    unsigned seed = 1;
    for (int round = 0; round < TEST_SCALE(100, 20); round++)
        cover_random_box(&seed);
}

static int box_must_not_run(const weir_box *box, void *unused)
{
    return index_must_not_run(box->begin[0], unused);
}

TEST(boxes, bad_boxes_are_refused)
{
    weir_box space = {.end = {4, 4, 4}};
    weir_for_result result = {.completed = true};
    weir_for_options options = {.result = &result};
    CHECK_EQ(weir_for_box(0, &space, NULL, box_must_not_run, NULL, &options), -EINVAL);
    CHECK(!result.completed);
    CHECK_EQ(weir_for_box(4, &space, NULL, box_must_not_run, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_for_box(2, NULL, NULL, box_must_not_run, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_for_box(2, &space, NULL, NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_for_box(2, &space, (int64_t[]){2, 0}, box_must_not_run, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_for_box(2, &space, (int64_t[]){-1, 2}, box_must_not_run, NULL, NULL), -EINVAL);
    options.limit = -1;
    CHECK_EQ(weir_for_box(2, &space, NULL, box_must_not_run, NULL, &options), -EINVAL);
}

static int stop_at_any_box(const weir_box *box, void *unused)
{
    (void)unused;
    CHECK(box->begin[0] < box->end[0] && box->begin[2] < box->end[2]);
    return WEIR_STOP;
}

LOOP_TEST(boxes, the_largest_space_needs_large_tiles)
{
    weir_box space = {{INT64_MIN, INT64_MIN, INT64_MIN}, {INT64_MAX, INT64_MAX, INT64_MAX}};
    const int64_t cell[] = {1, 1, 1};
    CHECK_EQ(weir_for_box(1, &space, cell, box_must_not_run, NULL, NULL), -EOVERFLOW);
    CHECK_EQ(weir_for_box(3, &space, cell, box_must_not_run, NULL, NULL), -EOVERFLOW);
    CHECK_EQ(weir_for_box(3, &space, NULL, stop_at_any_box, NULL, NULL), 0);
    space.end[2] = INT64_MIN;
    CHECK_EQ(weir_for_box(3, &space, cell, box_must_not_run, NULL, NULL), 0);
}

static int meet_other_cells(const weir_box *box, void *met)
{
    (void)box;
    count_up(met);
    await_count(met, 6);
    return 0;
}

LOOP_TEST(boxes, a_few_costly_cells_get_a_lane_each)
{
    counter met = 0;
    weir_for_options options = {.limit = 6};
    CHECK_EQ(weir_for_box(2, &(weir_box){.end = {2, 3}}, NULL, meet_other_cells, &met, &options),
             0);
}

static int lend_the_argument(int lane, void *arg, void **local)
{
    (void)lane;
    *local = (int64_t *)arg + 1;
    return 0;
}

static int break_at_row(const weir_box *box, void *row)
{
    return box->begin[0] == *(const int64_t *)row && box->begin[1] >= 10 ? WEIR_BREAK : 0;
}

LOOP_TEST(boxes, locals_reach_the_body_and_a_break_names_its_tile)
{
    int64_t rows[] = {0, 20};
    weir_for_result result;
    weir_for_options options = {.local_init = lend_the_argument, .result = &result};
    weir_box space = {.end = {50, 35}};
    CHECK_EQ(weir_for_box(2, &space, (int64_t[]){10, 10}, break_at_row, rows, &options), 0);
    CHECK(result.broke);
    CHECK_EQ(result.lowest_break, 2 * 4 + 1);
}
