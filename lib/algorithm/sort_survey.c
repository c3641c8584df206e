/* sort_survey.c: what a sort learns before it moves anything: what a comparison costs, and whether
 * the array is in order already, or in reverse. A stable sort has only one result, so what it
 * learns changes only its speed. */
#include "algorithm/blocks.h"
#include "algorithm/sort.h"
#include "pool/pool.h"

/* Smaller jobs cost more, so they are only made for slow comparisons, and as far as workers lack
 * them. */
static size_t sort_job_size(size_t count, weir_time comparison)
{
    size_t size = SORT_LARGEST_JOB;
    weir_pool *pool = NULL;
    if (comparison <= SORT_JOB_TIME / SORT_LARGEST_JOB || pool_resolve(&pool) != 0)
        return size;
    size_t workers = (size_t)pool->scheduler.worker_count;
    while (workers > 1 && 2 * size * workers > count && size > SORT_SMALLEST_JOB &&
           comparison > SORT_JOB_TIME / (weir_time)size)
        size /= 2;
    return size;
}

struct run_check {
    const struct sorter *sorter;
    const char *array;
    bool falls;
    ATOMIC(bool) is_broken;
};

/* Its indices are those of pairs of neighbours. */
static int run_check_block(size_t begin, size_t end, void *arg)
{
    struct run_check *check = arg;
    const struct weir_order_ *order = &check->sorter->order;
    if (weir_cancelled())
        return -ECANCELED;
    if (!atomic_get(&check->is_broken, RELAXED) &&
        !check->sorter->kernels->is_run(order, check->array + begin * order->size,
                                        (end - begin + 1) * order->size, check->falls))
        atomic_set(&check->is_broken, true, RELAXED);
    return 0;
}

/* How the array begins: its first few pairs of neighbours all rise, or all fall, or neither. They
 * are compared before anything is shared, so they are fewer than the smallest job. */
struct opening {
    size_t pairs;
    bool is_run, falls;
};

static struct opening sort_read_opening(const struct weir_order_ *order, const char *array,
                                        size_t count)
{
    struct opening opening = {1, true, !sort_in_order(order, array, array + order->size)};
    for (; opening.is_run && opening.pairs < MINIMUM(count - 1, (size_t)SORT_SMALLEST_JOB / 2);
         opening.pairs++) {
        const char *first = array + opening.pairs * order->size;
        opening.is_run = sort_in_order(order, first, first + order->size) != opening.falls;
    }
    return opening;
}

static int sort_if_run_after(struct opening opening, const struct sorter *sorter, char *array,
                             size_t count)
{
    if (!opening.is_run)
        return SORT_NOT_A_RUN;
    size_t size = sorter->order.size;
    struct run_check check = {
        .sorter = sorter, .array = array + opening.pairs * size, .falls = opening.falls};
    int status = blocks_visit(count - 1 - opening.pairs, sorter->job_size, run_check_block, &check);
    if (status || atomic_get(&check.is_broken, RELAXED))
        return status ? status : SORT_NOT_A_RUN;
    if (opening.falls)
        blocks_reverse(array, count, size);
    return 0;
}

int sort_if_run(const struct sorter *sorter, char *array, size_t count)
{
    return sort_if_run_after(sort_read_opening(&sorter->order, array, count), sorter, array, count);
}

int sort_by_comparing(struct sorter *sorter, char *array, char *scratch, size_t count)
{
    sorter->job_size = SORT_LARGEST_JOB;
    if (count <= SORT_SMALLEST_JOB || weir_cancelled())
        return sort_by_merging(sorter, array, scratch, count);
    weir_time start = clock_rough();
    struct opening opening = sort_read_opening(&sorter->order, array, count);
    sorter->job_size = sort_job_size(count, (clock_rough() - start) / (weir_time)opening.pairs);
    int status = sort_if_run_after(opening, sorter, array, count);
    return status == SORT_NOT_A_RUN ? sort_by_splitting(sorter, array, scratch, count) : status;
}
