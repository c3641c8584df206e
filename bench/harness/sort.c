/* sort.c: sorts random 64-bit keys through a comparator that no runtime can inline, or through
 * the runtime's own. */
#include "measure.h"

#include <stdlib.h>

enum { KEYS = 10000000, STABILITY_KEYS = 200000 };

typedef void sort_fn(uint64_t *keys, size_t count, compare_fn *compare);

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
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

/* Keys have `random_bits` from the generator, and their first position in the other bits.
 * They must come out rising as whole numbers. Returns the nanoseconds that the sort took. */
static double sort_and_verify(sort_fn *sort, size_t count, uint64_t random_bits,
                              compare_fn *compare)
{
    uint64_t *keys = allocate(count, sizeof *keys), state = 1;
    for (size_t i = 0; i < count; i++) {
        state = next_random(state);
        keys[i] = (state & random_bits) | (i & ~random_bits);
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

void offer_sort(sort_fn *sort, bool stable)
{
    if (!chosen("sort"))
        return;
    int64_t count = scaled(KEYS);
    report("time", sort_and_verify(sort, (size_t)count, UINT64_MAX, compare_keys) / 1e6, "ms");
    report_work(count);
    if (stable)
        sort_and_verify(sort, STABILITY_KEYS, 0xffULL << 56, compare_top_bytes);
}

static void (*sort_inlined)(uint64_t *keys, size_t count);

static void sort_without_comparator(uint64_t *keys, size_t count, compare_fn *unused)
{
    (void)unused;
    sort_inlined(keys, count);
}

void offer_inlined_sort(void (*sort)(uint64_t *keys, size_t count))
{
    if (!chosen("inlined_sort"))
        return;
    sort_inlined = sort;
    int64_t count = scaled(KEYS);
    report("time", sort_and_verify(sort_without_comparator, (size_t)count, UINT64_MAX, NULL) / 1e6,
           "ms");
    report_work(count);
}
