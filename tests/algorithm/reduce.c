/* reduce.c: weir_reduce against a serial fold. */
#include "reducers.h"

POOL_TEST(reduce, matches_a_serial_fold)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;

    for (int round = 0; round < TEST_SCALE(500, 100); round++) {
        int64_t begin = (int64_t)random_next(&seed) / 2, end = begin + random_magnitude(&seed, 16);
        weir_reducer reducer = affine_reducer(pool, random_magnitude(&seed, 12));
        struct affine expected = affine_identity, result;

        fold_affine(begin, end, &expected, NULL);
        CHECK_EQ(weir_reduce(begin, end, &reducer, NULL, &result), 0);
        CHECK_EQ(result.scale, expected.scale);
        CHECK_EQ(result.shift, expected.shift);
    }
    destroy_pool(pool);
}

static double sum_on(int workers, int64_t grain)
{
    weir_reducer reducer = sum_reducer(make_pool(workers), grain);
    double sum;

    CHECK_EQ(weir_reduce(0, 100003, &reducer, NULL, &sum), 0);
    destroy_pool(reducer.pool);
    return sum;
}

TEST(reduce, float_sum_has_the_same_bits_on_any_workers)
{
    double serial = 0;
    fold_terms(0, 100003, &serial, NULL);

    for (int64_t grain = 0; grain <= 14; grain += 7) {
        double alone = sum_on(1, grain);
        CHECK(alone != serial); /* so these terms do show a change of grouping */
        CHECK_LE(fabs(alone / serial - 1), 1e-9);
        for (int round = 0; round < 5; round++) {
            CHECK_EQ(sum_on(2, grain), alone);
            CHECK_EQ(sum_on(8, grain), alone);
        }
    }
}

static uint64_t leaves_covering(weir_pool *pool, int64_t begin, int64_t end, int64_t grain)
{
    weir_reducer reducer = span_reducer(pool, grain);
    struct span span;

    CHECK_EQ(weir_reduce(begin, end, &reducer, NULL, &span), 0);
    CHECK_EQ(span.begin, begin);
    CHECK_EQ(span.end, end);
    return span.leaves;
}

POOL_TEST(reduce, covers_any_range_once)
{
    weir_pool *pool = make_pool(workers);

    CHECK_EQ(leaves_covering(pool, INT64_MIN, INT64_MAX, 0), 4096);
    CHECK_EQ(leaves_covering(pool, INT64_MIN, INT64_MAX, INT64_MAX), 3);
    CHECK_EQ(leaves_covering(pool, INT64_MAX - 10, INT64_MAX, 3), 4);
    CHECK_EQ(leaves_covering(pool, INT64_MAX - 10, INT64_MAX, INT64_MAX), 1);
    CHECK_EQ(leaves_covering(pool, INT64_MIN, INT64_MIN + 1, 0), 1);
    CHECK_EQ(leaves_covering(pool, -5, 5, 0), 10);
    CHECK_EQ(leaves_covering(pool, 0, 1 << 20, 0), 2048);
    destroy_pool(pool);
}

static int count_leaf(int64_t begin, int64_t end, void *accumulator, void *leaves)
{
    (void)begin, (void)end, (void)accumulator;
    return count_call(leaves);
}

static void combine_nothing(void *left, const void *right, void *leaves)
{
    (void)left, (void)right, (void)leaves;
}

static int default_leaves(int64_t length, size_t size)
{
    counter leaves = 0;
    void *value = allocate(size);
    weir_reducer reducer = {size, value, count_leaf, combine_nothing, 0, .pool = NULL};
    CHECK_EQ(weir_reduce(0, length, &reducer, &leaves, value), 0);
    free(value);
    return count_of(&leaves);
}

/* These fix the bits of users' results. */
TEST(reduce, a_longer_range_gets_more_leaves_by_default)
{
    const int leaves[][2] = {{16, 16},        {17, 9},         {1000, 16},     {2047, 16},
                             {2048, 32},      {30000, 255},    {65536, 512},   {65537, 1009},
                             {1 << 18, 1024}, {1 << 19, 2048}, {1 << 24, 4096}};
    for (int i = 0; i < LENGTH_OF(leaves); i++)
        CHECK_EQ(default_leaves(leaves[i][0], 8), leaves[i][1]);
}

TEST(reduce, a_wider_accumulator_gets_fewer_leaves_by_default)
{
    CHECK_EQ(default_leaves(1 << 24, 64), 4096);
    CHECK_EQ(default_leaves(1 << 20, 1 << 10), 256);
    CHECK_EQ(default_leaves(1 << 24, 1 << 15), 128);
    CHECK_EQ(default_leaves(1 << 24, 1 << 18), 16);
    CHECK_EQ(default_leaves(1 << 10, 1 << 18), 16);
    CHECK_EQ(default_leaves(3, 1 << 18), 3);
}

struct neighbours {
    counter arrived;
    int count;
};

/* Each of the slow indices computes until all of them have begun. */
static int fold_slow_neighbours(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    struct neighbours *slow = arg;
    for (int64_t i = begin; i < end; i++) {
        if (i >= 400 && i < 400 + slow->count) {
            count_up(&slow->arrived);
            compute_until_count(&slow->arrived, slow->count);
        }
    }
    return fold_span(begin, end, accumulator, NULL);
}

POOL_TEST(reduce, slow_neighbours_are_spread_over_the_workers)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 1);
    struct span span = {0};
    reducer.fold = fold_slow_neighbours;
    for (int quick_runs = 0; quick_runs < 50; quick_runs++)
        CHECK_EQ(weir_reduce(0, 1000, &reducer, &(struct neighbours){0}, &span), 0);
    CHECK_EQ(weir_reduce(0, 1000, &reducer, &(struct neighbours){.count = workers}, &span), 0);
    CHECK_EQ(span.end, 1000);
    destroy_pool(reducer.pool);
}

static int fold_after_all_have_begun(int64_t begin, int64_t end, void *accumulator, void *begun)
{
    count_up(begun);
    await_count(begun, 16);
    return fold_span(begin, end, accumulator, NULL);
}

POOL_TEST(reduce, leaves_that_wait_are_not_limited_by_the_workers)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 0);
    struct span span;
    counter begun = 0;
    reducer.fold = fold_after_all_have_begun;
    CHECK_EQ(weir_reduce(0, 1000, &reducer, &begun, &span), 0);
    CHECK(span.end == 1000 && span.leaves == 16);
    destroy_pool(reducer.pool);
}

/* A combine that is not associative, so its result shows the shape of the tree. */
static void join_shapes(void *left, const void *right, void *arg)
{
    (void)arg;
    *(uint64_t *)left = scramble(*(uint64_t *)left * 3 + *(const uint64_t *)right);
}

static int fold_shape(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    (void)end, (void)arg;
    if (scramble((uint64_t)begin) % 64 == 0)
        stagger((int)begin);
    *(uint64_t *)accumulator = (uint64_t)begin;
    return 0;
}

static uint64_t balanced_shape(uint64_t first, uint64_t count)
{
    if (count == 1)
        return first;
    uint64_t left = balanced_shape(first, count / 2);
    uint64_t right = balanced_shape(first + count / 2, count - count / 2);
    join_shapes(&left, &right, NULL);
    return left;
}

POOL_TEST(reduce, combines_in_the_same_balanced_tree_however_the_leaves_are_shared)
{
    static const uint64_t zeros[16];
    weir_reducer reducer = {0, zeros, fold_shape, join_shapes, 1, .pool = make_pool(workers)};
    uint64_t seed = workers, result[16];
    for (int round = 0; round < TEST_SCALE(200, 50); round++) {
        int64_t count = 1 + random_magnitude(&seed, 13);
        reducer.size = sizeof *zeros << round % 5;
        CHECK_EQ(weir_reduce(0, count, &reducer, NULL, result), 0);
        CHECK_EQ(result[0], balanced_shape(0, (uint64_t)count));
    }
    destroy_pool(reducer.pool);
}

static int fold_checking_lane(int64_t begin, int64_t end, void *accumulator, void *lane)
{
    CHECK_EQ(weir_lane(), *(const int *)lane);
    CHECK(!weir_for_should_exit(5001));
    return fold_span(begin, end, accumulator, NULL);
}

static int reduce_in_lane(int64_t index, void *unused)
{
    (void)index, (void)unused;
    weir_reducer reducer = span_reducer(NULL, 1);
    reducer.fold = fold_checking_lane;
    return weir_reduce(0, 1000, &reducer, &(int){weir_lane()}, &(struct span){0});
}

POOL_TEST(reduce, a_fold_sees_the_lane_and_the_loop_of_its_caller)
{
    weir_for_options options = {.pool = make_pool(workers)};
    CHECK_EQ(reduce_in_lane(0, NULL), 0);
    CHECK_EQ(weir_for(5000, 5020, reduce_in_lane, NULL, &options), 0);
    destroy_pool(options.pool);
}

TEST(reduce, empty_or_reversed_range_gives_the_identity)
{
    weir_reducer reducer = affine_reducer(NULL, 0);

    for (int64_t end = 5; end >= -5; end -= 10) {
        struct affine result = {7, 7};
        CHECK_EQ(weir_reduce(5, end, &reducer, NULL, &result), 0);
        CHECK(result.scale == 1 && result.shift == 0);
    }
}

POOL_TEST(reduce, result_may_be_the_identity)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 1);
    struct span span = {0};

    reducer.identity = &span;
    CHECK_EQ(weir_reduce(0, 1000, &reducer, NULL, &span), 0);
    CHECK_EQ(span.leaves, 1000);
    destroy_pool(reducer.pool);
}

static int reduce_histogram(void *unused)
{
    static struct histogram result;
    weir_reducer reducer = histogram_reducer(NULL, 9000);

    CHECK_EQ(weir_reduce(0, 200000, &reducer, unused, &result), 0);
    check_histogram(&result, 200000);
    return 0;
}

POOL_TEST(reduce, accumulator_may_be_larger_than_the_stack)
{
    weir_pool *pool =
        make_pool_with((weir_pool_options){.workers = workers, .stack_size = 1 << 18});
    CHECK_EQ(run_as_task(pool, reduce_histogram, NULL), 0);
    destroy_pool(pool);
}

/* ---- Failure and cancellation ---- */

struct trouble {
    counter folds;
    int status;
    weir_group *group;
};

static int reduce_with(int (*fold)(int64_t, int64_t, void *, void *), int64_t end, void *arg)
{
    weir_reducer reducer = span_reducer(NULL, 1);
    struct span span = {.leaves = 99};

    reducer.fold = fold;
    int status = weir_reduce(0, end, &reducer, arg, &span);
    CHECK_EQ(span.leaves, status == 0 ? end : 99);
    return status;
}

static int fold_failing_early(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    const struct trouble *trouble = arg;
    return begin == 100 ? trouble->status : fold_span(begin, end, accumulator, arg);
}

static int reduce_failing_early(void *trouble)
{
    return reduce_with(fold_failing_early, INT64_MAX, trouble);
}

POOL_TEST(reduce, failure_skips_the_rest_and_passes_through)
{
    const int statuses[] = {FAILURE, -ECANCELED, WEIR_STOP, WEIR_BREAK};

    for (int i = 0; i < LENGTH_OF(statuses); i++) {
        struct trouble trouble = {.status = statuses[i]};
        CHECK_EQ(run_on_new_pool(workers, reduce_failing_early, &trouble), statuses[i]);
    }
}

/* The first leaf waits for the cancellation that the second brings about. */
static int fold_failing_beside_a_sleeper(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    (void)end, (void)accumulator;
    struct trouble *trouble = arg;

    if (begin == 0)
        return sleep_until_cancelled(&trouble->folds);
    await_count(&trouble->folds, 1);
    return FAILURE;
}

static int reduce_failing_beside_a_sleeper(void *trouble)
{
    int status = reduce_with(fold_failing_beside_a_sleeper, 2, trouble);
    CHECK(!weir_cancelled());
    return status;
}

POOL_TEST(reduce, failure_cancels_siblings_but_not_the_caller)
{
    weir_pool *pool = make_pool(workers);
    CHECK_EQ(run_as_task(pool, reduce_failing_beside_a_sleeper, &(struct trouble){0}), FAILURE);
    destroy_pool(pool);
}

static int fold_cancelling(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    struct trouble *trouble = arg;

    if (count_up(&trouble->folds) == 100)
        weir_group_cancel(trouble->group);
    return fold_span(begin, end, accumulator, arg);
}

static int reduce_cancelling(void *trouble)
{
    return reduce_with(fold_cancelling, INT64_MAX, trouble);
}

POOL_TEST(reduce, cancellation_stops_it)
{
    weir_pool *pool = make_pool(workers);
    struct trouble trouble = {0};

    CHECK_EQ(run_cancellable(pool, &trouble.group, reduce_cancelling, &trouble), -ECANCELED);
    destroy_pool(pool);
}

static int reduce_forever(void *unused)
{
    return reduce_with(fold_span, INT64_MAX, unused);
}

TEST(reduce, deadline_stops_it)
{
    CHECK_EQ(weir_within(WEIR_MS(5), reduce_forever, NULL), -ETIMEDOUT);
}

static int fold_checking_pool(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    CHECK_EQ(weir_pool_workers(NULL), 7);
    return fold_span(begin, end, accumulator, arg);
}

TEST(reduce, runs_on_the_pool_given)
{
    weir_reducer reducer = span_reducer(make_pool(7), 1);

    reducer.fold = fold_checking_pool;
    CHECK_EQ(weir_reduce(0, 1000, &reducer, NULL, &(struct span){0}), 0);
    destroy_pool(reducer.pool);
}

TEST(reduce, refuses_bad_input)
{
    const weir_reducer good = span_reducer(NULL, 0);
    weir_reducer bad[] = {good, good, good, good, good, good, good};
    struct span span;

    bad[0].size = 0;
    bad[1].size = SIZE_MAX;
    bad[2].identity = NULL;
    bad[3].fold = NULL;
    bad[4].combine = NULL;
    bad[5].grain = -1;
    bad[6].room_[3] = 1;
    for (int i = 0; i < LENGTH_OF(bad); i++)
        CHECK_EQ(weir_reduce(0, 10, &bad[i], NULL, &span), -EINVAL);
    CHECK_EQ(weir_reduce(0, 10, NULL, NULL, &span), -EINVAL);
    CHECK_EQ(weir_reduce(0, 10, &good, NULL, NULL), -EINVAL);

    bad[0].size = PTRDIFF_MAX / 4;
    CHECK_TOO_LARGE(weir_reduce(0, 10, &bad[0], NULL, &span));
}
