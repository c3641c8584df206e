/* sort_by_key.c: weir_sort_by_key against a serial sort by the language's own comparisons. */
#include "support.h"

#include <math.h>

enum spread {
    ANY_BITS,
    FEW_KEYS,
    NARROW,
    ANY_MAGNITUDE,
    CLUMPS,
    EXTREMES,
    RISING,
    FALLING,
    SPREADS
};
enum { KEY_TYPES = WEIR_KEY_DOUBLE + 1 };

struct records {
    size_t count, size, offset;
    weir_key_type type;
    unsigned char *array, *original;
};

union key {
    uint32_t u32;
    int32_t i32;
    float single;
    uint64_t u64;
    int64_t i64;
    double real;
};

static size_t width_of(weir_key_type type)
{
    return type == WEIR_KEY_U32 || type == WEIR_KEY_I32 || type == WEIR_KEY_FLOAT ? 4 : 8;
}

static union key extreme_key(weir_key_type type, uint64_t choice)
{
    const double reals[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1, 1e-45, 5e-324};
    const int64_t integers[] = {0, -1, 1, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
    double real = reals[choice % LENGTH_OF(reals)];
    int64_t integer = integers[choice % LENGTH_OF(integers)];
    return type == WEIR_KEY_FLOAT    ? (union key){.single = (float)real}
           : type == WEIR_KEY_DOUBLE ? (union key){.real = real}
           : width_of(type) == 4     ? (union key){.u32 = (uint32_t)integer}
                                     : (union key){.i64 = integer};
}

static union key make_key(const struct records *records, enum spread spread, size_t index,
                          uint64_t *seed)
{
    uint64_t bits = random_next(seed), small = random_next(seed);
    const uint64_t choices[SPREADS] = {
        [ANY_BITS] = bits,
        [FEW_KEYS] = scramble(bits % 13),
        [NARROW] = bits % (records->count + 1) - 100,
        [ANY_MAGNITUDE] = bits >> small % 64,
        [CLUMPS] = scramble(bits % (records->count / 40 + 1)) + small % 50,
        [RISING] = index / 2,
        [FALLING] = records->count - index / (1 + records->count % 2),
    };
    if (spread == EXTREMES)
        return extreme_key(records->type, bits);
    return width_of(records->type) == 4 ? (union key){.u32 = (uint32_t)choices[spread]}
                                        : (union key){.u64 = choices[spread]};
}

static void records_fill(struct records *records, enum spread spread, uint64_t *seed)
{
    size_t bytes = records->count * records->size;
    records->original = allocate(bytes);
    for (size_t at = 0; at < bytes; at++)
        records->original[at] = (unsigned char)scramble(at);
    for (size_t i = 0; i < records->count; i++) {
        union key key = make_key(records, spread, i, seed);
        memcpy(records->original + i * records->size + records->offset, &key,
               width_of(records->type));
    }
    records->array = memcpy(allocate(bytes), records->original, bytes);
}

static int compare_places(const void *a, const void *b, void *arg)
{
    const struct records *records = arg;
    size_t one = *(const size_t *)a, other = *(const size_t *)b;
    union key left = {0}, right = {0};
    memcpy(&left, records->original + one + records->offset, width_of(records->type));
    memcpy(&right, records->original + other + records->offset, width_of(records->type));
#define ORDER(member) ((left.member > right.member) - (left.member < right.member))
#define REAL_ORDER(member) (ORDER(member) + !!isnan(left.member) - !!isnan(right.member))
    const int orders[] = {ORDER(u32), ORDER(i32), REAL_ORDER(single),
                          ORDER(u64), ORDER(i64), REAL_ORDER(real)};
    return orders[records->type] ? orders[records->type] : (one > other) - (one < other);
}

static void check_and_free(struct records *records)
{
    size_t size = records->size, *places = allocate(records->count * sizeof *places);
    for (size_t i = 0; i < records->count; i++)
        places[i] = i * size;
    qsort_r(places, records->count, sizeof *places, compare_places, records);
    for (size_t i = 0; i < records->count; i++)
        CHECK(memcmp(records->array + i * size, records->original + places[i], size) == 0);
    free(places);
    free(records->array);
    free(records->original);
}

static int sort_records(void *arg)
{
    struct records *records = arg;
    return weir_sort_by_key(records->array, records->count, records->size, records->offset,
                            records->type);
}

static void check_sorts_by_key(weir_pool *pool, size_t count, size_t size, weir_key_type type,
                               enum spread spread, uint64_t *seed)
{
    size = size < width_of(type) ? width_of(type) : size;
    struct records records = {count, size, random_next(seed) % (size - width_of(type) + 1),
                              type,  NULL, NULL};
    records_fill(&records, spread, seed);
    CHECK_EQ(weir_run(pool, sort_records, &records), 0);
    check_and_free(&records);
}

/* One for each kernel, and the sizes either side of the detour. */
static const size_t record_sizes[] = {4, 8, 16, 11, 128, 129};

TEST(sort_by_key, matches_a_serial_stable_sort_for_every_type_and_spread)
{
    weir_pool *pool = make_pool(2);
    uint64_t seed = 1;
    for (int round = 0; round < TEST_SCALE(30, 6) * KEY_TYPES * SPREADS; round++) {
        size_t size = record_sizes[round / KEY_TYPES / SPREADS % LENGTH_OF(record_sizes)];
        check_sorts_by_key(pool, random_magnitude(&seed, 11), size, round % KEY_TYPES,
                           round / KEY_TYPES % SPREADS, &seed);
    }
    destroy_pool(pool);
}

POOL_TEST(sort_by_key, deals_a_long_array_in_parallel)
{
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;
    for (int round = 0; round < TEST_SCALE(2, 1) * SPREADS; round++) {
        size_t count = 16385 + random_next(&seed) % TEST_SCALE(50000, 9000);
        check_sorts_by_key(pool, count, record_sizes[round % 4], (round + workers) % KEY_TYPES,
                           round % SPREADS, &seed);
    }
    destroy_pool(pool);
}

enum { CANCELLED_KEYS = 100000 };

static int sort_keys(void *keys)
{
    return weir_sort_by_key(keys, CANCELLED_KEYS, sizeof(uint64_t), 0, WEIR_KEY_U64);
}

struct timed_sort {
    uint64_t *keys;
    weir_time timeout;
};

static int sort_in_time(void *arg)
{
    const struct timed_sort *sort = arg;
    return weir_within(sort->timeout, sort_keys, sort->keys);
}

static uint64_t fingerprint_of(const uint64_t *keys)
{
    uint64_t sum = 0;
    for (int i = 0; i < CANCELLED_KEYS; i++)
        sum += scramble(keys[i]);
    return sum;
}

/* It has no callback to wait in, so ever longer timeouts land in each phase, until one is enough.
 */
POOL_TEST(sort_by_key, cancellation_loses_nothing)
{
    static uint64_t keys[CANCELLED_KEYS];
    weir_pool *pool = make_pool(workers);
    uint64_t seed = workers;
    int status = -ETIMEDOUT;
    for (weir_time timeout = 0; status == -ETIMEDOUT; timeout += timeout / 2 + WEIR_US(10)) {
        for (int i = 0; i < CANCELLED_KEYS; i++)
            keys[i] = random_next(&seed) >> i % 3 * 20;
        uint64_t before = fingerprint_of(keys);
        status = weir_run(pool, sort_in_time, &(struct timed_sort){keys, timeout});
        CHECK(status == -ETIMEDOUT || (status == 0 && timeout > 0));
        CHECK_EQ(fingerprint_of(keys), before);
    }
    for (int i = 1; i < CANCELLED_KEYS; i++)
        CHECK(keys[i - 1] <= keys[i]);
    destroy_pool(pool);
}

TEST(sort_by_key, refuses_bad_input)
{
    uint32_t keys[] = {3, 2, 4, 1};

    CHECK_EQ(weir_sort_by_key(NULL, 4, 4, 0, WEIR_KEY_U32), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 4, 0, 0, WEIR_KEY_U32), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 4, 4, 0, WEIR_KEY_U64), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 2, 8, 5, WEIR_KEY_U32), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 2, 8, SIZE_MAX - 1, WEIR_KEY_U32), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 2, 8, 0, (weir_key_type)KEY_TYPES), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, 2, 8, 0, (weir_key_type)-1), -EINVAL);
    CHECK_EQ(weir_sort_by_key(keys, SIZE_MAX / 4, 4, 0, WEIR_KEY_U32), -EINVAL);
    CHECK_TOO_LARGE(weir_sort_by_key(keys, PTRDIFF_MAX / 8, 8, 0, WEIR_KEY_U32));
    CHECK_TOO_LARGE(weir_sort_by_key(keys, PTRDIFF_MAX / 200, 200, 0, WEIR_KEY_U32));
    CHECK(keys[0] == 3 && keys[1] == 2 && keys[2] == 4 && keys[3] == 1);
    CHECK_EQ(weir_sort_by_key(NULL, 0, 4, 0, WEIR_KEY_U32), 0);
}
