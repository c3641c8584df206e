/* sort.c: sorts 64-bit keys through a comparator that no runtime can inline, through the runtime's
 * own, or with none. */
#include "measure.h"

#include <stdlib.h>

enum { KEYS = 10000000, STABILITY_KEYS = 200000, COSTLY_KEYS = 1000, COSTLY_NANOSECONDS = 30000 };

typedef void sort_fn(uint64_t *keys, size_t count, compare_fn *compare);

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static int compare_at_a_cost(const void *a, const void *b, void *unused)
{
    burn_cpu(COSTLY_NANOSECONDS);
    return compare_keys(a, b, unused);
}

static int compare_top_bytes(const void *a, const void *b, void *unused)
{
    (void)unused;
    return (int)(*(const uint64_t *)a >> 56) - (int)(*(const uint64_t *)b >> 56);
}

/* The same for any order of the same keys, and all but surely different for other keys. */
static uint64_t fingerprint(const uint64_t *keys, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += next_random(keys[i] ^ keys[i] >> 31);
    return sum;
}

/* Keys have `random_bits` from the generator, and `place_bits` from their first position.
 * They must come out rising as whole numbers. Returns the nanoseconds that the sort took. */
static double sort_and_verify(sort_fn *sort, size_t count, uint64_t random_bits,
                              uint64_t place_bits, compare_fn *compare)
{
    uint64_t *keys = allocate(count, sizeof *keys), state = 1;
    for (size_t i = 0; i < count; i++) {
        state = next_random(state);
        keys[i] = (state & random_bits) | (i & place_bits);
    }
    uint64_t before = fingerprint(keys, count);
    double start = wall_time();
    sort(keys, count, compare);
    double elapsed = wall_time() - start;
    for (size_t i = 1; i < count; i++)
        VERIFY(keys[i - 1] <= keys[i]);
    VERIFY(fingerprint(keys, count) == before);
    free(keys);
    return elapsed;
}

static void time_sort(sort_fn *sort, int64_t count, uint64_t random_bits, compare_fn *compare)
{
    uint64_t place_bits = random_bits ? 0 : UINT64_MAX;
    report("time", sort_and_verify(sort, (size_t)count, random_bits, place_bits, compare) / 1e6,
           "ms");
    report_work(count);
}

void offer_sort(sort_fn *sort, bool stable)
{
    if (chosen("sort_costly"))
        time_sort(sort, scaled(COSTLY_KEYS), UINT64_MAX, compare_at_a_cost);
    if (!chosen("sort"))
        return;
    time_sort(sort, scaled(KEYS), UINT64_MAX, compare_keys);
    if (stable)
        sort_and_verify(sort, STABILITY_KEYS, 0xffULL << 56, UINT64_MAX >> 8, compare_top_bytes);
}

static void (*sort_inlined)(uint64_t *keys, size_t count);

static void sort_without_comparator(uint64_t *keys, size_t count, compare_fn *unused)
{
    (void)unused;
    sort_inlined(keys, count);
}

void offer_inlined_sort(void (*sort)(uint64_t *keys, size_t count))
{
    sort_inlined = sort;
    if (chosen("inlined_sort"))
        time_sort(sort_without_comparator, scaled(KEYS), UINT64_MAX, NULL);
    if (chosen("sort_few_keys"))
        time_sort(sort_without_comparator, scaled(KEYS), 0x8080808000000000, NULL);
    if (chosen("sort_sorted"))
        time_sort(sort_without_comparator, scaled(KEYS), 0, NULL);
}

void offer_number_sort(void (*sort)(uint64_t *keys, size_t count))
{
    sort_inlined = sort;
    if (chosen("sort_numbers"))
        time_sort(sort_without_comparator, scaled(KEYS), UINT64_MAX, NULL);
}
