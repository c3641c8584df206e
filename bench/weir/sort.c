/* sort.c: weir on the sort workloads. */
#include "pool.h"

static void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    VERIFY(weir_sort(keys, count, sizeof *keys, compare, NULL) == 0);
}

static int compare_keys(const void *a, const void *b, void *unused)
{
    (void)unused;
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

/* For scale beside weir.hpp: C cannot inline the comparator. */
static void sort_rising(uint64_t *keys, size_t count)
{
    sort(keys, count, compare_keys);
}

static void sort_by_key(uint64_t *keys, size_t count)
{
    VERIFY(weir_sort_by_key(keys, count, sizeof *keys, 0, WEIR_KEY_U64) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_sort(sort, true);
    offer_inlined_sort(sort_rising);
    offer_number_sort(sort_by_key);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
