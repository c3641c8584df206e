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

/* ---- Dealing ---- */

struct dealer {
    struct deal deal;
    size_t *table; /* a row for each block, with an entry for each bucket */
    size_t *ends;  /* one more row: where each bucket ends */
};

static size_t *dealer_row(const struct dealer *dealer, size_t begin)
{
    return dealer->table + begin / dealer->deal.block_length * dealer->deal.buckets;
}

static int dealer_tally(size_t begin, size_t end, void *arg)
{
    const struct dealer *dealer = arg;
    if (weir_cancelled())
        return -ECANCELED;
    size_t *counts = memset(dealer_row(dealer, begin), 0, dealer->deal.buckets * sizeof *counts);
    dealer->deal.tally(begin, end, counts, dealer->deal.arg);
    return 0;
}

/* Turns each count into the place of that block's first element in that bucket. */
static void dealer_place(const struct dealer *dealer)
{
    size_t buckets = dealer->deal.buckets, *ends = memset(dealer->ends, 0, buckets * sizeof *ends);
    for (const size_t *row = dealer->table; row < ends; row += buckets) {
        for (size_t bucket = 1; bucket < buckets; bucket++)
            ends[bucket] += row[bucket - 1];
    }
    for (size_t bucket = 1; bucket < buckets; bucket++)
        ends[bucket] += ends[bucket - 1];
    for (size_t *row = dealer->table; row < ends; row += buckets) {
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            size_t count = row[bucket];
            row[bucket] = ends[bucket];
            ends[bucket] += count;
        }
    }
}

static int dealer_scatter(size_t begin, size_t end, void *arg)
{
    const struct dealer *dealer = arg;
    if (weir_cancelled())
        return -ECANCELED;
    dealer->deal.scatter(begin, end, dealer_row(dealer, begin), dealer->deal.arg);
    return 0;
}

static int dealer_finish(size_t bucket, size_t next, void *arg)
{
    (void)next;
    const struct dealer *dealer = arg;
    size_t begin = bucket > 0 ? dealer->ends[bucket - 1] : 0, end = dealer->ends[bucket];
    return begin < end ? dealer->deal.finish(bucket, begin, end, dealer->deal.arg) : 0;
}

static int dealer_fill_buckets(struct dealer *dealer)
{
    const struct deal *deal = &dealer->deal;
    size_t entries = ((deal->count - 1) / deal->block_length + 1) * deal->buckets;
    dealer->table = malloc((entries + deal->buckets) * sizeof *dealer->table);
    if (!dealer->table)
        return -ENOMEM;
    dealer->ends = dealer->table + entries;
    int status = blocks_visit(deal->count, deal->block_length, dealer_tally, dealer);
    if (status)
        return status;
    dealer_place(dealer);
    return blocks_visit(deal->count, deal->block_length, dealer_scatter, dealer);
}

int deal_run(const struct deal *deal)
{
    struct dealer dealer = {.deal = *deal};
    int status = dealer_fill_buckets(&dealer);
    if (status == 0)
        status = blocks_visit(deal->buckets, 1, dealer_finish, &dealer);
    else if (deal->abandon)
        deal->abandon(deal->arg);
    free(dealer.table);
    return status;
}
