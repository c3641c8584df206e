/* reduce.c: weir_reduce. It combines the leaves in a balanced tree, whoever runs each branch. */
#include "algorithm/leaves.h"

/* The allocator may give a block this large back to the kernel, and then faulting it in again costs
 * more than the leaf's copy and combine together. So a reduction reuses its own. */
enum { WIDE_ACCUMULATOR = 32 << 10 };

struct reduction {
    struct leaves leaves;
    struct lock lock;
    void *spares; /* wide accumulators, each of which begins with the address of the next */
};

/* A small value lives on the stack. A larger one could overflow it, at one for each level. */
struct accumulator {
    _Alignas(64) char small[64];
};

static NOINLINE void *reduction_allocate(struct reduction *reduction)
{
    size_t size = reduction->leaves.reducer->size;
    void *spare = NULL;
    if (size >= WIDE_ACCUMULATOR) {
        lock_acquire(&reduction->lock);
        if ((spare = reduction->spares))
            memcpy(&reduction->spares, spare, sizeof spare);
        lock_release(&reduction->lock);
    }
    return spare ? spare : allocate_values(1, size);
}

static NOINLINE void reduction_free(struct reduction *reduction, void *value)
{
    if (!value || reduction->leaves.reducer->size < WIDE_ACCUMULATOR) {
        free(value);
        return;
    }
    lock_acquire(&reduction->lock);
    memcpy(value, &reduction->spares, sizeof value);
    reduction->spares = value;
    lock_release(&reduction->lock);
}

static void reduction_free_spares(struct reduction *reduction)
{
    for (void *spare; (spare = reduction->spares); free(spare))
        memcpy(&reduction->spares, spare, sizeof spare);
}

/* NULL if the value is too large for it. */
static void *accumulator_open(struct accumulator *accumulator, const struct reduction *reduction)
{
    return reduction->leaves.reducer->size <= sizeof accumulator->small ? accumulator->small : NULL;
}

static void accumulator_close(struct accumulator *accumulator, struct reduction *reduction,
                              void *value)
{
    if (value != accumulator->small)
        reduction_free(reduction, value);
}

struct branch {
    struct reduction *reduction;
    uint64_t first, count;
    void *value; /* where its result goes; if NULL, allocated once the branch starts */
};

static int branch_split(const struct branch *branch);

/* Only a leaf asks about cancellation. A branch gives up as soon as its first leaf has. */
static ALWAYS_INLINE int branch_reduce(struct branch *branch)
{
    struct leaves *leaves = &branch->reduction->leaves;
    if (!branch->value && !(branch->value = reduction_allocate(branch->reduction)))
        return attempt_note(&leaves->attempt, -ENOMEM);
    if (branch->count > 1)
        return branch_split(branch);
    int status = attempt_check(&leaves->attempt);
    return status ? status : leaf_fold(leaves, branch->first, branch->value);
}

static int branch_reduce_stolen(void *branch)
{
    return branch_reduce(branch);
}

static int branch_split(const struct branch *branch)
{
    struct reduction *reduction = branch->reduction;
    struct accumulator accumulator;
    uint64_t half = branch->count / 2;
    struct branch right = {reduction, branch->first + half, branch->count - half,
                           accumulator_open(&accumulator, reduction)};
    weir_job job;
    weir_fork(&job, branch_reduce_stolen, &right);
    int status = branch_reduce(&(struct branch){reduction, branch->first, half, branch->value});
    if (!weir_reclaim(&job))
        status = status ? status : job.status;
    else if (status == 0)
        status = branch_reduce(&right);
    if (status == 0)
        reduction->leaves.reducer->combine(branch->value, right.value, reduction->leaves.arg);
    accumulator_close(&accumulator, reduction, right.value);
    return status;
}

static int reduce_root(void *arg)
{
    struct branch *root = arg;
    return root->count > 0 ? branch_reduce(root) : 0;
}

int weir_reduce(int64_t begin, int64_t end, const weir_reducer *reducer, void *arg, void *result)
{
    struct reduction reduction = {0};
    struct leaves *leaves = &reduction.leaves;
    if (!result || !leaves_init(leaves, begin, end, reducer, arg))
        return -EINVAL;
    /* Not `result` itself, which an error must leave alone, and which may be the identity. */
    struct accumulator accumulator;
    struct branch root = {&reduction, 0, leaves->count, accumulator_open(&accumulator, &reduction)};
    int status = attempt_run(&leaves->attempt, reducer->pool, NULL, reduce_root, &root);
    if (status == 0)
        memmove(result, root.count > 0 ? root.value : reducer->identity, reducer->size);
    accumulator_close(&accumulator, &reduction, root.value);
    reduction_free_spares(&reduction);
    return status;
}
