/* sort.c: weir on the sort workload. */
#include "pool.h"

static void sort(uint64_t *keys, size_t count, compare_fn *compare)
{
    VERIFY(weir_sort(keys, count, sizeof *keys, compare, NULL) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_sort(sort, true);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
