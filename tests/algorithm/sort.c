/* sort.c: weir_sort against a serial stable sort, and under cancellation and bad comparators. */
#include "support.h"

enum shape { RANDOM, SORTED, REVERSED, FEW_VALUED, REVERSED_TIES, SAWTOOTH, NEARLY_SORTED, SHAPES };

/* An element is a big-endian key, then bytes that tell it from others with the same key. */
struct sample {
    size_t count, size, key_size;
    unsigned char *block, *array, *original;
    int (*compare)(const void *a, const void *b, void *sample);
    counter comparisons;
    int cancel_at;
    weir_group *group;
};

/* An odd count of guard bytes leaves the array unaligned. */
enum { GUARD = 33, GUARD_BYTE = 0xa5 };

static uint32_t key_for(enum shape shape, size_t index, size_t count, uint64_t *seed)
{
    uint32_t step = UINT32_MAX / count;

    switch (shape) {
    case SORTED:
        return index * step;
    case REVERSED:
        return (count - index) * step;
    case FEW_VALUED:
        return random_next(seed) % 4 << 30;
    case REVERSED_TIES:
        return (count - index) / 3 * step;
    case SAWTOOTH:
        return index % 2500 * (UINT32_MAX / 2500);
    case NEARLY_SORTED:
        return random_next(seed) % 3000 ? index * step : random_next(seed);
    default:
        return random_next(seed);
    }
}

static int compare_keys(const void *a, const void *b, void *arg)
{
    const struct sample *sample = arg;
    return memcmp(a, b, sample->key_size);
}

static int compare_whole(const void *a, const void *b, void *arg)
{
    const struct sample *sample = arg;
    return memcmp(a, b, sample->size);
}

static void sample_init(struct sample *sample, size_t count, size_t size, enum shape shape)
{
    uint64_t seed = count * 1009 + size * SHAPES + shape;
    size_t bytes = count * size;

    *sample = (struct sample){.count = count, .size = size, .compare = compare_keys};
    sample->key_size = size > 6 ? 4 : (size + 1) / 2;
    sample->block = memset(allocate(bytes + 2 * GUARD), GUARD_BYTE, bytes + 2 * GUARD);
    sample->array = sample->block + GUARD;
    sample->original = allocate(bytes);
    for (size_t i = 0; i < count; i++) {
        uint64_t key = key_for(shape, i, count, &seed), tag = random_next(&seed);
        for (size_t at = 0; at < size; at++)
            sample->original[i * size + at] =
                at < sample->key_size ? key >> (24 - 8 * at) : (tag >> at % 8 * 8) + at;
    }
    memcpy(sample->array, sample->original, bytes);
}

static void sample_finish(struct sample *sample)
{
    for (size_t i = 0; i < GUARD; i++) {
        CHECK_EQ(sample->block[i], GUARD_BYTE);
        CHECK_EQ(sample->array[sample->count * sample->size + i], GUARD_BYTE);
    }
    free(sample->block);
    free(sample->original);
}

static int sort_sample(void *arg)
{
    struct sample *sample = arg;
    return weir_sort(sample->array, sample->count, sample->size, sample->compare, sample);
}

static int compare_key_then_place(const void *a, const void *b, void *arg)
{
    const struct sample *sample = arg;
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    int order = compare_keys(sample->original + left, sample->original + right, arg);
    return order ? order : (left > right) - (left < right);
}

static void check_stably_sorted(struct sample *sample)
{
    size_t *places = allocate(sample->count * sizeof *places);

    for (size_t i = 0; i < sample->count; i++)
        places[i] = i * sample->size;
    qsort_r(places, sample->count, sizeof *places, compare_key_then_place, sample);
    for (size_t i = 0; i < sample->count; i++)
        CHECK(
            !compare_whole(sample->array + i * sample->size, sample->original + places[i], sample));
    free(places);
}

static void check_same_elements(struct sample *sample)
{
    qsort_r(sample->array, sample->count, sample->size, compare_whole, sample);
    qsort_r(sample->original, sample->count, sample->size, compare_whole, sample);
    CHECK(memcmp(sample->array, sample->original, sample->count * sample->size) == 0);
}

static void check_sorts(weir_pool *pool, size_t count, size_t size, enum shape shape)
{
    struct sample sample;

    sample_init(&sample, count, size, shape);
    CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);
    check_stably_sorted(&sample);
    sample_finish(&sample);
}

/* One size for each kernel, and the first that goes through pointers. */
static const size_t kernel_sizes[] = {4, 8, 16, 7, 129};

TEST(sort, every_element_size_to_1000)
{
    weir_pool *pool = make_pool(2);
    for (size_t size = 1; size <= 1000; size += TEST_SCALE(1, 9))
        for (enum shape shape = RANDOM; shape <= FEW_VALUED; shape++)
            check_sorts(pool, 20 + size % 47, size, shape);
    destroy_pool(pool);
}

TEST(sort, every_small_count)
{
    weir_pool *pool = make_pool(2);
    for (size_t count = 0; count <= TEST_SCALE(300, 70); count++)
        for (int i = 0; i < LENGTH_OF(kernel_sizes); i++)
            check_sorts(pool, count, kernel_sizes[i], (count + i) % SHAPES);
    destroy_pool(pool);
}

POOL_TEST(sort, matches_a_serial_stable_sort)
{
    static const size_t sizes[] = {1, 2, 3, 4, 8, 12, 16, 128, 129, 1000};
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;

    for (int i = 0; i < LENGTH_OF(sizes); i++)
        for (enum shape shape = RANDOM; shape < SHAPES; shape++) {
            size_t most = sizes[i] > 16 ? TEST_SCALE(3000, 300) : TEST_SCALE(20000, 3000);
            check_sorts(pool, 1025 + random_next(&seed) % most, sizes[i], shape);
        }
    destroy_pool(pool);
}

POOL_TEST(sort, merges_in_parallel)
{
    weir_pool *pool = make_pool(workers);
    for (enum shape shape = RANDOM; shape < SHAPES; shape++)
        check_sorts(pool, TEST_SCALE(65536, 16384) + shape - 1, 8, shape);
    destroy_pool(pool);
}

/* ---- Comparators ---- */

static int compare_counting(const void *a, const void *b, void *arg)
{
    struct sample *sample = arg;
    if (count_up(&sample->comparisons) == sample->cancel_at)
        weir_group_cancel(sample->group);
    return compare_keys(a, b, arg);
}

TEST(sort, needs_few_comparisons)
{
    const struct {
        enum shape shape;
        int most;
    } cases[] = {{SORTED, 32768},
                 {REVERSED, 32768 * 11 / 10},
                 {RANDOM, 32768 * 15},
                 {FEW_VALUED, 32768 * 5}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        struct sample sample;
        sample_init(&sample, 32768, 8, cases[i].shape);
        sample.compare = compare_counting;
        CHECK_EQ(run_on_new_pool(2, sort_sample, &sample), 0);
        CHECK_LE(count_of(&sample.comparisons), cases[i].most);
        sample_finish(&sample);
    }
}

/* From one key, through more than there are splitters, to so many that few repeat. */
POOL_TEST(sort, is_stable_however_many_keys_repeat)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;
    for (int round = 0; round < TEST_SCALE(20, 10); round++) {
        struct sample sample;
        size_t size = kernel_sizes[round % LENGTH_OF(kernel_sizes)];
        size_t count =
            round % 5 == 1 ? TEST_SCALE(300000, 20000) : 2048 + random_next(&seed) % 9000;
        uint64_t keys = 1 + random_magnitude(&seed, 10);
        sample_init(&sample, count, size, RANDOM);
        for (size_t i = 0; i < count; i++) {
            uint64_t key = scramble(random_next(&seed) % keys);
            if (round % 2 || i % 3)
                memcpy(sample.original + i * size, &key, sample.key_size);
        }
        memcpy(sample.array, sample.original, count * size);
        CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);
        check_stably_sorted(&sample);
        sample_finish(&sample);
    }
    destroy_pool(pool);
}

TEST(sort, finds_one_element_out_of_place_in_a_run)
{
    weir_pool *pool = make_pool(2);
    const size_t count = 16400, places[] = {0, 1, 7, 8, 9, 8199, 8200, 8201, 16392, 16398};
    for (int i = 0; i < 2 * LENGTH_OF(places); i++) {
        struct sample sample;
        sample_init(&sample, count, 8, i % 2 ? REVERSED : SORTED);
        unsigned char *at = sample.original + places[i / 2] * 8;
        if (i % 2)
            memcpy(at, at + 8, sample.key_size);
        else
            memset(at, UCHAR_MAX, sample.key_size);
        memcpy(sample.array, sample.original, count * 8);
        CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);
        check_stably_sorted(&sample);
        sample_finish(&sample);
    }
    destroy_pool(pool);
}

static gauge comparers;

/* Slow at first. Later calls wait until two have been in progress at once. */
static int compare_slowly(const void *a, const void *b, void *arg)
{
    struct sample *sample = arg;
    gauge_enter(&comparers);
    if (count_up(&sample->comparisons) <= 8)
        hold_for(WEIR_US(100));
    else if (weir_pool_workers(NULL) > 1)
        hold_until_count(&comparers.peak, 2);
    gauge_leave(&comparers);
    return compare_keys(a, b, arg);
}

POOL_TEST(sort, shares_a_short_array_if_comparisons_are_slow)
{
    weir_pool *pool = make_pool(workers);
    for (size_t count = 40; count <= 1000; count *= 5) {
        for (enum shape shape = RANDOM; shape <= FEW_VALUED; shape++) {
            struct sample sample;
            sample_init(&sample, count, 8, shape);
            sample.compare = compare_slowly;
            atomic_store(&comparers.peak, 0);
            CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);
            check_stably_sorted(&sample);
            sample_finish(&sample);
        }
    }
    destroy_pool(pool);
}

static int compare_to_extremes(const void *a, const void *b, void *arg)
{
    int order = compare_keys(a, b, arg);
    return order < 0 ? INT_MIN : order > 0 ? INT_MAX : 0;
}

static int compare_greater(const void *a, const void *b, void *arg)
{
    return compare_keys(a, b, arg) > 0;
}

TEST(sort, asks_only_whether_a_comparison_is_positive)
{
    for (int i = 0; i < 2; i++) {
        struct sample sample;
        sample_init(&sample, 20000, 4, RANDOM);
        sample.compare = i ? compare_greater : compare_to_extremes;
        CHECK_EQ(run_on_new_pool(2, sort_sample, &sample), 0);
        check_stably_sorted(&sample);
        sample_finish(&sample);
    }
}

static int compare_at_random(const void *a, const void *b, void *arg)
{
    struct sample *sample = arg;
    /* Reads both elements whole, for ASan to see. */
    return (int)scramble(count_up(&sample->comparisons) + (uint64_t)compare_whole(a, b, arg));
}

static int compare_rarely_wrong(const void *a, const void *b, void *arg)
{
    struct sample *sample = arg;
    return count_up(&sample->comparisons) % 997 ? compare_keys(a, b, arg) : compare_keys(b, a, arg);
}

static int compare_in_a_circle(const void *a, const void *b, void *arg)
{
    (void)arg;
    return (signed char)(*(const unsigned char *)a - *(const unsigned char *)b);
}

static int compare_always_after(const void *a, const void *b, void *arg)
{
    return compare_keys(a, b, arg) == 0 ? 1 : 2;
}

POOL_TEST(sort, inconsistent_comparator_loses_nothing)
{
    int (*const comparators[])(const void *, const void *, void *) = {
        compare_at_random, compare_rarely_wrong, compare_in_a_circle, compare_always_after};
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;

    for (int round = 0; round < TEST_SCALE(60, 20); round++) {
        struct sample sample;
        size_t count = round < 4 ? 18000 : random_magnitude(&seed, TEST_SCALE(15, 12));
        sample_init(&sample, count, kernel_sizes[round % LENGTH_OF(kernel_sizes)], RANDOM);
        sample.compare = comparators[round % LENGTH_OF(comparators)];
        CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);
        check_same_elements(&sample);
        sample_finish(&sample);
    }
    destroy_pool(pool);
}

struct wide {
    _Alignas(128) int key;
};

static int compare_wide(const void *a, const void *b, void *arg)
{
    (void)arg;
    CHECK_EQ(((uintptr_t)a | (uintptr_t)b) % _Alignof(struct wide), 0);
    return ((const struct wide *)a)->key - ((const struct wide *)b)->key;
}

TEST(sort, comparator_sees_aligned_elements)
{
    static struct wide array[3000];

    for (int count = 10; count <= LENGTH_OF(array); count *= 300) {
        for (int i = 0; i < count; i++)
            array[i].key = i * 7 % count;
        CHECK_EQ(weir_sort(array, count, sizeof *array, compare_wide, NULL), 0);
        for (int i = 0; i < count; i++)
            CHECK_EQ(array[i].key, i);
    }
}

/* ---- Cancellation and bad input ---- */

POOL_TEST(sort, cancellation_stops_it_and_loses_nothing)
{
    /* Random input takes about 15 comparisons an element, so these points fall in every phase. */
    enum { COUNT = 33000, STEPS = TEST_SCALE(7, 3), LARGEST_STEP = 16384 };
    weir_pool *pool = make_pool(workers);

    for (int step = 0; step <= STEPS; step++) {
        struct sample sample;
        sample_init(&sample, COUNT, kernel_sizes[step % LENGTH_OF(kernel_sizes)], RANDOM);
        sample.compare = compare_counting;
        sample.cancel_at = 1 + 14 * COUNT * step / STEPS;
        int status = run_cancellable(pool, &sample.group, sort_sample, &sample);
        /* With other workers, the sort may end while the comparator is still cancelling. */
        if (workers == 1) {
            CHECK_EQ(status, -ECANCELED);
            CHECK_LE(count_of(&sample.comparisons), sample.cancel_at + LARGEST_STEP);
        }
        CHECK(status == 0 || status == -ECANCELED);
        (status == 0 ? check_stably_sorted : check_same_elements)(&sample);
        sample_finish(&sample);
    }
    destroy_pool(pool);
}

POOL_TEST(sort, cancellation_while_it_splits_loses_nothing)
{
    weir_pool *pool = make_pool(workers);
    for (int cancel_at = 100; cancel_at < 150000; cancel_at *= 4) {
        struct sample sample;
        sample_init(&sample, 33000, 8, FEW_VALUED);
        sample.compare = compare_counting;
        sample.cancel_at = cancel_at;
        int status = run_cancellable(pool, &sample.group, sort_sample, &sample);
        CHECK(status == -ECANCELED || (status == 0 && workers > 1));
        check_same_elements(&sample);
        sample_finish(&sample);
    }
    destroy_pool(pool);
}

TEST(sort, cancellation_while_large_elements_move_loses_nothing)
{
    weir_pool *pool = make_pool(1);
    struct sample sample;

    sample_init(&sample, 500, 1000, RANDOM);
    sample.compare = compare_counting;
    CHECK_EQ(weir_run(pool, sort_sample, &sample), 0);

    memcpy(sample.array, sample.original, sample.count * sample.size);
    sample.cancel_at = 2 * count_of(&sample.comparisons); /* the last of a second sort */
    CHECK_EQ(run_cancellable(pool, &sample.group, sort_sample, &sample), -ECANCELED);
    check_same_elements(&sample);
    sample_finish(&sample);
    destroy_pool(pool);
}

TEST(sort, refuses_bad_input)
{
    struct sample sample = {.key_size = 1};
    char array[] = "cba";

    CHECK_EQ(weir_sort(array, 3, 1, NULL, &sample), -EINVAL);
    CHECK_EQ(weir_sort(array, 3, 0, compare_keys, &sample), -EINVAL);
    CHECK_EQ(weir_sort(NULL, 3, 1, compare_keys, &sample), -EINVAL);
    CHECK_EQ(weir_sort(array, (size_t)-1, 1, compare_keys, &sample), -EINVAL);
    CHECK_EQ(weir_sort(array, 3, SIZE_MAX / 2, compare_keys, &sample), -EINVAL);
    CHECK_TOO_LARGE(weir_sort(array, PTRDIFF_MAX / 8, 8, compare_keys, &sample));
    CHECK_TOO_LARGE(weir_sort(array, PTRDIFF_MAX / 200, 200, compare_keys, &sample));
    CHECK_STR(array, "cba");
    CHECK_EQ(weir_sort(NULL, 0, 1, compare_keys, &sample), 0);
}
