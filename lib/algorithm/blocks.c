/* blocks.c: see blocks.h. */
#include "algorithm/blocks.h"

#include "algorithm/sort.h"

#include <stdlib.h>

struct block_run {
    size_t begin, end, length;
    block_fn *fn;
    void *arg;
};

static int block_run_visit(void *arg)
{
    const struct block_run *run = arg;
    if (run->end - run->begin <= run->length)
        return run->fn(run->begin, run->end, run->arg);
    struct block_run left = *run, right = *run;
    left.end = right.begin += ((run->end - run->begin - 1) / run->length + 1) / 2 * run->length;
    return weir_both(block_run_visit, &left, block_run_visit, &right);
}

int blocks_visit(size_t count, size_t length, block_fn *fn, void *arg)
{
    return block_run_visit(&(struct block_run){0, count, length, fn, arg});
}

/* ---- Copying and reversing ---- */

struct block_copy {
    char *to;
    const char *from;
};

static int block_copy(size_t begin, size_t end, void *arg)
{
    const struct block_copy *copy = arg;
    memcpy(copy->to + begin, copy->from + begin, end - begin);
    return 0;
}

void blocks_copy(char *to, const char *from, size_t bytes)
{
    (void)blocks_visit(bytes, SORT_BLOCK_BYTES, block_copy, &(struct block_copy){to, from});
}

struct reversal {
    char *first, *last;
    size_t size;
};

static ALWAYS_INLINE void reversal_swap(struct reversal reversal, size_t begin, size_t end,
                                        size_t size)
{
    char held[SORT_LARGEST_DIRECT];
    for (size_t at = begin * size; at < end * size; at += size) {
        memcpy(held, reversal.first + at, size);
        memcpy(reversal.first + at, reversal.last - at, size);
        memcpy(reversal.last - at, held, size);
    }
}

static int block_reverse(size_t begin, size_t end, void *arg)
{
    const struct reversal *reversal = arg;
    WITH_SIZE(reversal->size, reversal_swap, *reversal, begin, end);
    return 0;
}

void blocks_reverse(char *array, size_t count, size_t size)
{
    struct reversal reversal = {array, array + (count - 1) * size, size};
    (void)blocks_visit(count / 2, SORT_BLOCK_BYTES / size, block_reverse, &reversal);
}

/* ---- Distributing ---- */

struct distributor {
    struct distribution distribution;
    size_t *table; /* a row for each block, with an entry for each bucket */
    size_t *ends;  /* one more row: where each bucket ends */
};

static size_t *distributor_row(const struct distributor *pass, size_t begin)
{
    return pass->table + begin / pass->distribution.block_length * pass->distribution.buckets;
}

static int distributor_tally(size_t begin, size_t end, void *arg)
{
    const struct distributor *pass = arg;
    if (weir_cancelled())
        return -ECANCELED;
    size_t *counts =
        memset(distributor_row(pass, begin), 0, pass->distribution.buckets * sizeof *counts);
    pass->distribution.tally(begin, end, counts, pass->distribution.arg);
    return 0;
}

/* Turns each count into the place of that block's first element in that bucket. */
static void distributor_place(const struct distributor *pass)
{
    size_t buckets = pass->distribution.buckets,
           *ends = memset(pass->ends, 0, buckets * sizeof *ends);
    for (const size_t *row = pass->table; row < ends; row += buckets) {
        for (size_t bucket = 1; bucket < buckets; bucket++)
            ends[bucket] += row[bucket - 1];
    }
    for (size_t bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (size_t *row = pass->table; row < ends; row += buckets) {
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            size_t count = row[bucket];
            row[bucket] = ends[bucket];
            ends[bucket] += count;
        }
    }
}

static int distributor_scatter(size_t begin, size_t end, void *arg)
{
    const struct distributor *pass = arg;
    if (weir_cancelled())
        return -ECANCELED;
    pass->distribution.scatter(begin, end, distributor_row(pass, begin), pass->distribution.arg);
    return 0;
}

static int distributor_finish(size_t bucket, size_t next, void *arg)
{
    (void)next;
    const struct distributor *pass = arg;
    size_t begin = bucket > 0 ? pass->ends[bucket - 1] : 0, end = pass->ends[bucket];
    return begin < end ? pass->distribution.finish(bucket, begin, end, pass->distribution.arg) : 0;
}

static int distributor_fill_buckets(struct distributor *pass)
{
    const struct distribution *distribution = &pass->distribution;
    size_t entries =
        ((distribution->count - 1) / distribution->block_length + 1) * distribution->buckets;
    pass->table = malloc((entries + distribution->buckets) * sizeof *pass->table);
    if (!pass->table)
        return -ENOMEM;
    pass->ends = pass->table + entries;
    int status =
        blocks_visit(distribution->count, distribution->block_length, distributor_tally, pass);
    if (status)
        return status;
    distributor_place(pass);
    return blocks_visit(distribution->count, distribution->block_length, distributor_scatter, pass);
}

int distribution_run(const struct distribution *distribution)
{
    struct distributor pass = {.distribution = *distribution};
    int status = distributor_fill_buckets(&pass);
    if (status == 0)
        status = blocks_visit(distribution->buckets, 1, distributor_finish, &pass);
    else if (distribution->abandon)
        distribution->abandon(distribution->arg);
    free(pass.table);
    return status;
}
