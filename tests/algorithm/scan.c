/* scan.c: weir_scan against a serial prefix fold. */
#include "reducers.h"

struct affine_scan {
    int64_t begin;
    struct affine *prefixes;
};

static int emit_affine(int64_t begin, int64_t end, const void *before, void *arg)
{
    const struct affine_scan *scan = arg;
    struct affine running = *(const struct affine *)before;

    for (int64_t i = begin; i < end; i++) {
        CHECK_EQ(scan->prefixes[i - scan->begin].scale, 0); /* not emitted yet */
        scan->prefixes[i - scan->begin] = running;
        fold_affine(i, i + 1, &running, NULL);
    }
    return 0;
}

POOL_TEST(scan, matches_a_serial_scan)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;

    for (int round = 0; round < TEST_SCALE(300, 50); round++) {
        int64_t begin = (int64_t)random_next(&seed) / 2, count = random_magnitude(&seed, 16);
        weir_reducer reducer = affine_reducer(pool, random_magnitude(&seed, 10));
        struct affine_scan scan = {begin, allocate((count + 1) * sizeof(struct affine))};
        struct affine expected = affine_identity, *total = &scan.prefixes[count];

        CHECK_EQ(weir_scan(begin, begin + count, &reducer, emit_affine, &scan, total), 0);
        for (int64_t i = 0; i <= count; i++) {
            CHECK(memcmp(&scan.prefixes[i], &expected, sizeof expected) == 0);
            fold_affine(begin + i, begin + i + 1, &expected, NULL);
        }
        free(scan.prefixes);
    }
    destroy_pool(pool);
}

enum { TERMS = 100003 };

static int emit_sums(int64_t begin, int64_t end, const void *before, void *sums)
{
    double running = *(const double *)before;

    for (int64_t i = begin; i < end; i++)
        ((double *)sums)[i] = running += term_at(i);
    return 0;
}

/* The running sums, then the total. */
static void *sums_on(int workers, int64_t grain)
{
    weir_reducer reducer = sum_reducer(make_pool(workers), grain);
    double *sums = allocate((TERMS + 1) * sizeof *sums);

    CHECK_EQ(weir_scan(0, TERMS, &reducer, emit_sums, sums, &sums[TERMS]), 0);
    destroy_pool(reducer.pool);
    return sums;
}

TEST(scan, float_sums_have_the_same_bits_on_any_workers)
{
    double serial = 0;
    fold_terms(0, TERMS, &serial, NULL);

    for (int64_t grain = 0; grain <= 7; grain += 7) {
        void *alone = sums_on(1, grain);
        double total = ((double *)alone)[TERMS];
        CHECK(total != serial); /* so these terms do show a change of grouping */
        CHECK_LE(fabs(total / serial - 1), 1e-9);
        for (int round = 0; round < 6; round++) {
            void *shared = sums_on(round % 2 ? 2 : 8, grain);
            CHECK(memcmp(alone, shared, (TERMS + 1) * sizeof(double)) == 0);
            free(shared);
        }
        free(alone);
    }
}

struct span_scan {
    int64_t begin, failing_index;
    counter emits;
    int cancel_at;
    weir_group *group;
};

static int emit_span(int64_t begin, int64_t end, const void *before, void *arg)
{
    struct span_scan *scan = arg;
    const struct span *span = before;

    CHECK(begin < end);
    if (begin == scan->begin)
        CHECK_EQ(span->leaves, 0);
    else
        CHECK(span->begin == scan->begin && span->end == begin);
    if (count_up(&scan->emits) == scan->cancel_at)
        weir_group_cancel(scan->group);
    return scan->failing_index && begin == scan->failing_index ? FAILURE : 0;
}

POOL_TEST(scan, covers_the_widest_range)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 0);
    struct span_scan scan = {.begin = INT64_MIN};
    struct span total;

    CHECK_EQ(weir_scan(INT64_MIN, INT64_MAX, &reducer, emit_span, &scan, &total), 0);
    CHECK(total.begin == INT64_MIN && total.end == INT64_MAX);
    CHECK_EQ(count_of(&scan.emits), total.leaves);
    destroy_pool(reducer.pool);
}

TEST(scan, reversed_range_emits_nothing)
{
    weir_reducer reducer = span_reducer(NULL, 0);
    struct span_scan scan = {0};
    struct span total = {.leaves = 99};

    CHECK_EQ(weir_scan(5, -5, &reducer, emit_span, &scan, &total), 0);
    CHECK_EQ(count_of(&scan.emits), 0);
    CHECK_EQ(total.leaves, 0);
}

static int emit_histogram(int64_t begin, int64_t end, const void *before, void *emits)
{
    (void)end;
    check_histogram(before, begin);
    return count_call(emits);
}

POOL_TEST(scan, takes_large_accumulators_and_no_total)
{
    weir_reducer reducer = histogram_reducer(make_pool(workers), 5000);
    counter emits = 0;

    CHECK_EQ(weir_scan(0, 200000, &reducer, emit_histogram, &emits, NULL), 0);
    CHECK_EQ(count_of(&emits), 40);
    destroy_pool(reducer.pool);
}

struct turning_scan {
    int status;
    counter emits;
};

static int emit_turning_slow(int64_t begin, int64_t end, const void *before, void *arg)
{
    struct turning_scan *scan = arg;
    CHECK(begin < end && ((const struct span *)before)->leaves == (uint64_t)begin);
    if (!scan)
        return 0;
    /* The first leaves take long enough for the rest to be shared. */
    if (count_up(&scan->emits) <= 8)
        hold_for(WEIR_MS(1));
    return begin == 3 ? scan->status : 0;
}

/* A scan that has been quick emits each leaf as soon as it is folded. */
POOL_TEST(scan, one_that_was_quick_emits_each_leaf_once_and_stops_at_a_failure)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 1);
    for (int status = 0; status <= FAILURE; status += FAILURE) {
        struct turning_scan scan = {.status = status};
        struct span total;
        for (int quick_runs = 0; quick_runs < 200; quick_runs++)
            CHECK_EQ(weir_scan(0, 16, &reducer, emit_turning_slow, NULL, &total), 0);
        total.leaves = 99;
        CHECK_EQ(weir_scan(0, 16, &reducer, emit_turning_slow, &scan, &total), status);
        CHECK_EQ(total.leaves, status ? 99 : 16);
        CHECK(status || count_of(&scan.emits) == 16);
    }
    destroy_pool(reducer.pool);
}

/* ---- Failure and cancellation. A scan that kept each of these leaves could not start. ---- */

static int scan_endlessly(void *scan)
{
    weir_reducer reducer = span_reducer(NULL, 1);
    struct span total = {.leaves = 99};

    int status = weir_scan(0, INT64_MAX, &reducer, emit_span, scan, &total);
    CHECK_EQ(total.leaves, 99);
    return status;
}

POOL_TEST(scan, failing_emit_stops_it)
{
    struct span_scan scan = {.failing_index = 10000};
    CHECK_EQ(run_on_new_pool(workers, scan_endlessly, &scan), FAILURE);
}

POOL_TEST(scan, cancellation_stops_it)
{
    weir_pool *pool = make_pool(workers);
    struct span_scan scan = {.cancel_at = 10000};

    CHECK_EQ(run_cancellable(pool, &scan.group, scan_endlessly, &scan), -ECANCELED);
    destroy_pool(pool);
}

/* The first leaf waits for the cancellation that the second brings about. */
static int fold_failing_beside_a_sleeper(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    (void)end, (void)accumulator;
    struct span_scan *scan = arg;

    if (begin == 0)
        return sleep_until_cancelled(&scan->emits);
    await_count(&scan->emits, 1);
    return FAILURE;
}

POOL_TEST(scan, failing_fold_cancels_siblings_and_emits_nothing)
{
    weir_reducer reducer = span_reducer(make_pool(workers), 1);
    struct span_scan scan = {0};

    reducer.fold = fold_failing_beside_a_sleeper;
    CHECK_EQ(weir_scan(0, 2, &reducer, emit_span, &scan, NULL), FAILURE);
    CHECK_EQ(count_of(&scan.emits), 1); /* the sleeper's own count */
    destroy_pool(reducer.pool);
}

TEST(scan, refuses_bad_input)
{
    weir_reducer reducer = span_reducer(NULL, 0);

    CHECK_EQ(weir_scan(0, 10, NULL, emit_span, NULL, NULL), -EINVAL);
    CHECK_EQ(weir_scan(0, 10, &reducer, NULL, NULL, NULL), -EINVAL);
    reducer.size = PTRDIFF_MAX / 4;
    CHECK_EQ(weir_scan(0, 10, &reducer, emit_span, NULL, NULL), -ENOMEM);
    reducer.grain = -1;
    CHECK_EQ(weir_scan(0, 10, &reducer, emit_span, NULL, NULL), -EINVAL);
}
