/* ranges.c: which indices a loop runs, how it cuts them up, and what input it refuses. */
#include "probe.h"

#include <math.h>

LOOP_TEST(ranges, empty_or_reversed_completes_even_if_cancelled)
{
    const int64_t ranges[][2] = {{0, 0}, {5, -5}, {INT64_MAX, INT64_MAX}, {INT64_MAX, INT64_MIN}};
    weir_token *token = make_token();
    weir_token_cancel(token);
    for (int i = 0; i < 4 * LENGTH_OF(ranges); i++) {
        probe loop = {.begin = ranges[i / 4][0], .end = ranges[i / 4][1], .with_locals = true};
        loop.range_body = i & 1 ? accept_range : NULL;
        loop.options.token = i & 2 ? token : NULL;
        check_completes(&loop);
        CHECK_EQ(count_of(&loop.started), 0);
        CHECK_EQ(count_of(&loop.inits), 0);
    }
    weir_token_destroy(token);
}

LOOP_TEST(ranges, each_index_once_at_any_bound)
{
    const int64_t begins[] = {0, -50, -1000, INT64_MIN, INT64_MAX - 100, INT32_MAX - 50};
    for (int i = 0; i < LENGTH_OF(begins); i++) {
        check_completes(&(probe){.begin = begins[i], .end = begins[i] + 100});
        check_completes(
            &(probe){.begin = begins[i], .end = begins[i] + 100, .range_body = accept_range});
    }
}

static int mark(int64_t index, void *marks)
{
    ((unsigned char *)marks)[index]++;
    return 0;
}

/* The writes are plain, so TSan also checks that they happen before the loop returns. */
LOOP_TEST(ranges, a_long_loop_with_no_options)
{
    static unsigned char marks[TEST_SCALE(1000000, 50000)];
    CHECK_EQ(weir_for(0, LENGTH_OF(marks), mark, marks, NULL), 0);
    CHECK_EQ(weir_for(0, LENGTH_OF(marks), mark, marks, &(weir_for_options){0}), 0);
    for (int i = 0; i < LENGTH_OF(marks); i++) {
        if (marks[i] != 2)
            CHECK_EQ(i, -1);
        marks[i] = 0;
    }
}

static int meet_and_stop(probe *loop, int64_t index)
{
    (void)index;
    meet(loop, loop->options.limit);
    return WEIR_STOP;
}

LOOP_TEST(ranges, all_of_int64_splits_among_lanes)
{
    probe loop = {.begin = INT64_MIN, .end = INT64_MAX, .body = meet_and_stop, .options.limit = 4};
    CHECK_EQ(run_probe(&loop), 0);
    CHECK(!loop.result.completed);
    CHECK_EQ(count_of(&loop.started), 4);
    for (int i = 0; i < 4; i++) {
        for (int j = 0; j < i; j++)
            CHECK(loop.order[i] != loop.order[j]);
    }
}

typedef struct {
    _Atomic uint64_t width, cubes;
} tiling;

static uint64_t cube(int64_t value)
{
    return (uint64_t)value * (uint64_t)value * (uint64_t)value;
}

/* Over ranges that tile, end^3 - begin^3 adds up to the same, wherever the cuts fall. */
static int measure_tile(probe *loop, int64_t begin, int64_t end)
{
    tiling *sums = loop->context;
    sums->width += (uint64_t)end - (uint64_t)begin;
    sums->cubes += cube(end) - cube(begin);
    return 0;
}

LOOP_TEST(ranges, all_of_int64_is_tiled_exactly)
{
    const int64_t grains[] = {0, INT64_MAX / 7, INT64_MAX};
    for (int i = 0; i < LENGTH_OF(grains); i++) {
        tiling sums = {0};
        probe loop = {.begin = INT64_MIN, .end = INT64_MAX, .range_body = measure_tile};
        loop.context = &sums;
        loop.options.grain = grains[i];
        CHECK_EQ(run_probe(&loop), 0);
        CHECK(loop.result.completed);
        CHECK_EQ(atomic_load(&sums.width), UINT64_MAX);
        CHECK_EQ(atomic_load(&sums.cubes), cube(INT64_MAX) - cube(INT64_MIN));
    }
}

/* Waits, so that other lanes start and take their share. Counts the ranges below the grain. */
static int check_size(probe *loop, int64_t begin, int64_t end)
{
    if (loop->options.max_grain)
        CHECK_LE(end - begin, loop->options.max_grain);
    if (end - begin < loop->options.grain)
        count_up(&loop->count);
    if (count_of(&loop->started) < 8)
        await_briefly();
    return 0;
}

LOOP_TEST(ranges, only_a_remainder_is_below_the_grain)
{
    const int64_t grains[][2] = {{64, 0}, {64, 64}, {30, 100}, {0, 7}, {0, 1}, {1, 1}, {5000, 0}};
    for (int i = 0; i < LENGTH_OF(grains); i++) {
        probe loop = {.end = 1001, .range_body = check_size};
        loop.options = (weir_for_options){.limit = 4, .grain = grains[i][0]};
        loop.options.max_grain = grains[i][1];
        check_completes(&loop);
        CHECK_LE(count_of(&loop.count), 1);
    }
}

static int wait_a_moment(probe *loop, int64_t index)
{
    (void)loop, (void)index;
    await_briefly();
    return 0;
}

LOOP_TEST(ranges, one_grain_is_not_shared_among_lanes)
{
    probe loop = {.end = 10, .body = wait_a_moment, .options = {.limit = 4, .grain = 10}};
    check_completes(&loop);
    CHECK_EQ(count_of(&loop.bodies.peak), 1);
}

static int range_must_not_run(int64_t begin, int64_t end, void *unused)
{
    (void)begin, (void)end;
    return must_not_run(unused);
}

static int init_must_not_run(int lane, void *unused, void **local)
{
    (void)lane, (void)local;
    return must_not_run(unused);
}

LOOP_TEST(ranges, bad_input_is_refused_before_anything_runs)
{
    weir_for_options refused[] = {
        {.limit = -1},     {.limit = -2}, {.limit = INT_MIN}, {.grain = -1},
        {.max_grain = -1}, {.rate = -1},  {.rate = NAN},      {.grain = 9, .max_grain = 8},
    };
    for (int i = 0; i < LENGTH_OF(refused); i++) {
        weir_for_result result = {.completed = true};
        refused[i].local_init = init_must_not_run;
        refused[i].result = &result;
        CHECK_EQ(weir_for(0, 10, index_must_not_run, NULL, &refused[i]), -EINVAL);
        CHECK_EQ(weir_for_range(0, 10, range_must_not_run, NULL, &refused[i]), -EINVAL);
        CHECK(!result.completed);
    }
    CHECK_EQ(weir_for(0, 10, NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_for_range(0, 10, NULL, NULL, NULL), -EINVAL);
}

LOOP_TEST(ranges, the_largest_options_work)
{
    const weir_for_options largest[] = {
        {.limit = WEIR_UNBOUNDED}, {.grain = INT64_MAX},      {.max_grain = INT64_MAX},
        {.rate = INFINITY},        {.timeout = WEIR_FOREVER},
    };
    for (int i = 0; i < LENGTH_OF(largest); i++) {
        probe loop = {.begin = INT64_MAX - 20, .end = INT64_MAX, .options = largest[i]};
        check_completes(&loop);
    }
}
