/* scan.c: weir_scan. For each batch of leaves it folds them in parallel, combines them from left to
 * right, and emits them in parallel. The size of a batch bounds memory, and changes no result. */
#include "algorithm/leaves.h"
#include "pool/pool.h"

enum { SCAN_BATCH_BYTES = 1 << 20, SCAN_BATCH_LEAVES = 4096, SCAN_LEAVES_PER_WORKER = 4 };

struct scan {
    struct leaves leaves;
    int (*emit)(int64_t begin, int64_t end, const void *before, void *arg);
    void *total;
    uint64_t first; /* the batch's first leaf */
    char *values;   /* what comes before each leaf of the batch, then after its last */
    char *spare;
};

static char *scan_before(const struct scan *scan, uint64_t leaf)
{
    return scan->values + (leaf - scan->first) * scan->leaves.reducer->size;
}

static int scan_fold_leaf(struct scan *scan, uint64_t leaf)
{
    return leaf_fold(&scan->leaves, leaf, scan_before(scan, leaf + 1));
}

static int scan_emit_leaf(struct scan *scan, uint64_t leaf)
{
    struct leaves *leaves = &scan->leaves;
    int status = scan->emit(leaf_begin(leaves, leaf), leaf_begin(leaves, leaf + 1),
                            scan_before(scan, leaf), leaves->arg);
    return attempt_note(&leaves->attempt, status);
}

struct sweep {
    struct scan *scan;
    int (*visit)(struct scan *scan, uint64_t leaf);
    uint64_t first, count;
};

static int sweep_run(void *arg)
{
    const struct sweep *sweep = arg;
    int status = attempt_check(&sweep->scan->leaves.attempt);
    if (status)
        return status;
    if (sweep->count == 1)
        return sweep->visit(sweep->scan, sweep->first);
    uint64_t half = sweep->count / 2;
    struct sweep left = {sweep->scan, sweep->visit, sweep->first, half};
    struct sweep right = {sweep->scan, sweep->visit, sweep->first + half, sweep->count - half};
    return weir_both(sweep_run, &left, sweep_run, &right);
}

/* Turns the leaves' own values into running ones. `spare` holds the latest, before and after. */
static int scan_accumulate(struct scan *scan, uint64_t count)
{
    const weir_reducer *reducer = scan->leaves.reducer;
    memcpy(scan->values, scan->spare, reducer->size);
    for (uint64_t leaf = scan->first; leaf < scan->first + count; leaf++) {
        int status = attempt_check(&scan->leaves.attempt);
        if (status)
            return status;
        reducer->combine(scan->spare, scan_before(scan, leaf + 1), scan->leaves.arg);
        memcpy(scan_before(scan, leaf + 1), scan->spare, reducer->size);
    }
    return 0;
}

static int scan_batch(struct scan *scan, uint64_t count)
{
    int status = sweep_run(&(struct sweep){scan, scan_fold_leaf, scan->first, count});
    if (status == 0)
        status = scan_accumulate(scan, count);
    if (status == 0)
        status = sweep_run(&(struct sweep){scan, scan_emit_leaf, scan->first, count});
    scan->first += count;
    return status;
}

static size_t scan_batch_size(const struct leaves *leaves)
{
    size_t fewest = (size_t)leaves->attempt.pool->scheduler.worker_count * SCAN_LEAVES_PER_WORKER;
    size_t affordable = MINIMUM(SCAN_BATCH_BYTES / leaves->reducer->size, SCAN_BATCH_LEAVES);
    size_t most = MAXIMUM(fewest, affordable);
    return MINIMUM(most, leaves->count);
}

static int scan_run(void *arg)
{
    struct scan *scan = arg;
    const struct leaves *leaves = &scan->leaves;
    size_t size = leaves->reducer->size, batch = scan_batch_size(leaves);
    scan->spare = allocate_values(batch + 2, size);
    if (!scan->spare)
        return -ENOMEM;
    scan->values = scan->spare + size;
    memcpy(scan->spare, leaves->reducer->identity, size);

    int status = 0;
    while (status == 0 && scan->first < leaves->count)
        status = scan_batch(scan, MINIMUM(batch, leaves->count - scan->first));
    if (status == 0 && scan->total)
        memcpy(scan->total, scan->spare, size);
    free(scan->spare);
    return status;
}

int weir_scan(int64_t begin, int64_t end, const weir_reducer *reducer,
              int (*emit)(int64_t begin, int64_t end, const void *before, void *arg), void *arg,
              void *total)
{
    struct scan scan = {.emit = emit, .total = total};
    if (!emit || !leaves_init(&scan.leaves, begin, end, reducer, arg))
        return -EINVAL;
    return attempt_run(&scan.leaves.attempt, reducer->pool, NULL, scan_run, &scan);
}
