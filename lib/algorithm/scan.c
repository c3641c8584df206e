/* scan.c: weir_scan. For each batch of leaves it folds them in parallel, combines them from left to
 * right, and emits them in parallel. The size of a batch bounds memory, and changes no result.
 *
 * If emitting is not worth sharing, the caller combines and emits each leaf as soon as it has
 * folded it, until it meets one that another lane has had. That makes the same calls, in one pass.
 */
#include "algorithm/leaves.h"
#include "pool/pool.h"

struct scan {
    struct leaves leaves;
    int (*emit)(int64_t begin, int64_t end, const void *before, void *arg);
    void *total;
    uint64_t first; /* the batch's first leaf */
    char *values;   /* what comes before each leaf of the batch, then after its last */
    char *running;  /* the total so far */
    bool emits_early;
    uint64_t emitted; /* leaves of the batch that were emitted early; only lane 0 writes it */
};

/* A leaf is numbered within its batch. */
static char *scan_before(const struct scan *scan, uint64_t leaf)
{
    return scan->values + leaf * scan->leaves.reducer->size;
}

/* Turns a leaf's own value into a running one. */
static ALWAYS_INLINE void scan_accumulate(struct scan *scan, uint64_t leaf)
{
    char *value = scan_before(scan, leaf + 1);
    scan->leaves.reducer->combine(scan->running, value, scan->leaves.arg);
    leaves_copy(&scan->leaves, value, scan->running);
}

static ALWAYS_INLINE void scan_emit(struct scan *scan, uint64_t leaf)
{
    struct leaves *leaves = &scan->leaves;
    int status = scan->emit(leaf_begin(leaves, scan->first + leaf),
                            leaf_begin(leaves, scan->first + leaf + 1), scan_before(scan, leaf),
                            leaves->arg);
    (void)attempt_note(&leaves->attempt, status);
}

static void scan_fold_chunk(struct lane *lane, void *arg)
{
    struct scan *scan = arg;
    bool emits = scan->emits_early && lane->helper->lane == 0 && lane->from == scan->emitted;
    for (uint64_t leaf = lane->from; lane_admits(lane, leaf); leaf++) {
        int status = leaf_fold(&scan->leaves, scan->first + leaf, scan_before(scan, leaf + 1));
        emits = emits && status == 0;
        if (emits) {
            scan_accumulate(scan, leaf);
            scan_emit(scan, leaf);
            scan->emitted++;
        }
    }
}

static void scan_emit_chunk(struct lane *lane, void *arg)
{
    struct scan *scan = arg;
    for (uint64_t index = lane->from; lane_admits(lane, index); index++)
        scan_emit(scan, scan->emitted + index);
}

static int scan_batch(struct scan *scan, uint64_t count)
{
    struct leaves *leaves = &scan->leaves;
    struct sweep folds = {scan_fold_chunk, scan, count,
                          leaves_kind(leaves, (uintptr_t)leaves->reducer->fold), "scan"};
    struct sweep emits = {scan_emit_chunk, scan, count, leaves_kind(leaves, (uintptr_t)scan->emit),
                          "scan"};
    scan->emits_early = sweep_is_brief(&emits);
    scan->emitted = 0;
    folds.kind += scan->emits_early ? emits.kind : 0;
    leaves_copy(leaves, scan->values, scan->running);

    int status = sweep_run(&folds);
    for (uint64_t leaf = scan->emitted; leaf < count && status == 0; leaf++) {
        if ((status = attempt_check(&leaves->attempt)) == 0)
            scan_accumulate(scan, leaf);
    }
    emits.count -= scan->emitted;
    if (status == 0 && emits.count > 0)
        status = sweep_run(&emits);
    scan->first += count;
    return status ? status : attempt_outcome(&leaves->attempt);
}

static size_t scan_batch_size(const struct leaves *leaves)
{
    size_t fewest =
        (size_t)context_current()->pool->scheduler.worker_count * SCAN_LEAVES_PER_WORKER;
    size_t affordable = MINIMUM(SCAN_BATCH_BYTES / leaves->reducer->size, MOST_DEFAULT_LEAVES);
    size_t most = MAXIMUM(fewest, affordable);
    return MINIMUM(most, leaves->count);
}

static int scan_run(void *arg)
{
    struct scan *scan = arg;
    const struct leaves *leaves = &scan->leaves;
    size_t size = leaves->reducer->size, batch = scan_batch_size(leaves);
    struct room room;
    scan->running = room_open(&room, batch + 2, size);
    if (!scan->running)
        return -ENOMEM;
    scan->values = scan->running + size;
    leaves_copy(leaves, scan->running, leaves->reducer->identity);

    int status = 0;
    while (status == 0 && scan->first < leaves->count)
        status = scan_batch(scan, MINIMUM(batch, leaves->count - scan->first));
    if (status == 0 && scan->total)
        leaves_copy(leaves, scan->total, scan->running);
    room_close(&room, scan->running);
    return status;
}

int weir_scan(int64_t begin, int64_t end, const weir_reducer *reducer,
              int (*emit)(int64_t begin, int64_t end, const void *before, void *arg), void *arg,
              void *total)
{
    struct scan scan = {.emit = emit, .total = total};
    if (!emit || !leaves_init(&scan.leaves, begin, end, reducer, arg))
        return -EINVAL;
    return algorithm_run(&scan.leaves.attempt, reducer->pool, NULL, scan_run, &scan);
}
