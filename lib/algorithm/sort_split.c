/* sort_split.c: gains from equal keys, which a merge sort cannot.
 *
 * If a sample shows that keys repeat, some of them become splitters, and one stable pass
 * distributes the elements into a bucket for each splitter and one for each gap. Only the gaps need
 * more sorting.
 */
#include "algorithm/algorithm.h"
#include "algorithm/blocks.h"
#include "algorithm/sort.h"

#include <limits.h>

struct split {
    const struct sorter *sorter;
    char *array, *scratch;
    size_t count;
    char *splitters;
    size_t ways;
    unsigned char *labels;
};

/* Copies an element from each stretch of the array, at an offset that no period is likely to match.
 * Returns how many, which is one to two times the square root of the count. */
static size_t split_take_sample(const struct split *split)
{
    size_t size = split->sorter->order.size, taken = 1;
    while (taken < split->count / taken)
        taken *= 2;
    size_t stretch = split->count / taken;
    for (size_t i = 0; i < taken; i++) {
        size_t offset = (size_t)((i * i * UINT64_C(0x9E3779B97F4A7C15) >> 32) % stretch);
        memcpy(split->scratch + i * size, split->array + (i * stretch + offset) * size, size);
    }
    return taken;
}

/* Drops the repeats from sorted elements, and returns how many are left. */
static size_t split_drop_repeats(const struct weir_order_ *order, char *array, size_t count)
{
    char *last = array;
    for (const char *at = array + order->size; at < array + count * order->size;
         at += order->size) {
        if (!sort_in_order(order, at, last))
            memmove(last += order->size, at, order->size);
    }
    return (size_t)(last - array) / order->size + 1;
}

/* Spreads the splitters over the keys at the start of the scratch. Each adds two labels, and a
 * label must fit a byte. False if memory is short. */
static bool split_choose(struct split *split, size_t keys)
{
    size_t size = split->sorter->order.size, used = MINIMUM(keys, (size_t)UCHAR_MAX / 2);
    for (split->ways = 2; split->ways <= used;)
        split->ways *= 2;
    split->splitters = allocate_values(1, split->ways * size + split->count);
    if (!split->splitters)
        return false;
    split->labels = (unsigned char *)split->splitters + split->ways * size;
    for (size_t way = 0; way < split->ways; way++) {
        size_t key = (2 * MINIMUM(way, used - 1) + 1) * keys / (2 * used);
        memcpy(split->splitters + way * size, split->scratch + key * size, size);
    }
    return true;
}

static void split_tally(size_t begin, size_t end, size_t *counts, void *arg)
{
    const struct split *split = arg;
    const struct weir_order_ *order = &split->sorter->order;
    unsigned char *labels = split->labels;
    split->sorter->kernels->label(order, split->array + begin * order->size, end - begin,
                                  split->splitters, split->ways, labels + begin);
    for (size_t i = begin; i < end; i++)
        counts[labels[i]]++;
}

static ALWAYS_INLINE void split_scatter_sized(struct split split, size_t begin, size_t end,
                                              size_t *places, size_t size)
{
    for (size_t i = begin; i < end; i++)
        memcpy(split.scratch + places[split.labels[i]]++ * size, split.array + i * size, size);
}

static void split_scatter(size_t begin, size_t end, size_t *places, void *arg)
{
    const struct split *split = arg;
    WITH_SIZE(split->sorter->order.size, split_scatter_sized, *split, begin, end, places);
}

static int split_finish(size_t label, size_t begin, size_t end, void *arg)
{
    const struct split *split = arg;
    size_t size = split->sorter->order.size, count = end - begin;
    char *array = split->array + begin * size, *scratch = split->scratch + begin * size;
    blocks_copy(array, scratch, count * size);
    /* An odd label means equal to a splitter, but for the last, which is past them all. */
    if (label % 2 && label < 2 * split->ways - 1)
        return 0;
    /* A split that has not halved the work is not tried again, so the depth is bounded. */
    return (count < split->count / 2 ? sort_by_splitting : sort_by_merging)(split->sorter, array,
                                                                            scratch, count);
}

int sort_by_splitting(const struct sorter *sorter, char *array, char *scratch, size_t count)
{
    /* Less than two full leaves does not repay a sample. */
    if (count < 2 * SORT_LARGEST_JOB / SORT_LEAF_DEPTH)
        return sort_by_merging(sorter, array, scratch, count);
    struct split split = {.sorter = sorter, .array = array, .scratch = scratch, .count = count};
    size_t taken = split_take_sample(&split);
    int status = sort_by_merging(sorter, scratch, scratch + taken * sorter->order.size, taken);
    if (status)
        return status;
    size_t keys = split_drop_repeats(&sorter->order, scratch, taken);
    if (taken - keys < taken / SPLIT_REPEATS_ONE_IN || !split_choose(&split, keys))
        return sort_by_merging(sorter, array, scratch, count);
    status = distribution_run(&(struct distribution){.count = count,
                                                     .buckets = 2 * split.ways,
                                                     .block_length = sorter->job_size,
                                                     .tally = split_tally,
                                                     .scatter = split_scatter,
                                                     .finish = split_finish,
                                                     .arg = &split});
    free(split.splitters);
    return status;
}
