/* reduce.c: weir_reduce. It combines the leaves in a balanced tree, whoever runs each branch. */
#include "algorithm/leaves.h"

/* A small value lives on the stack. A larger one could overflow it, at one for each level. */
struct accumulator {
    _Alignas(64) char small[64];
};

static void *accumulator_open(struct accumulator *accumulator, size_t size)
{
    return size <= sizeof accumulator->small ? accumulator->small : allocate_values(1, size);
}

static void accumulator_close(struct accumulator *accumulator, void *value)
{
    if (value != accumulator->small)
        free(value);
}

struct branch {
    struct leaves *leaves;
    uint64_t first, count;
    void *value; /* where its result goes */
};

static int branch_split(const struct branch *branch);

/* Only a leaf asks about cancellation. A branch gives up as soon as its first leaf has. */
static ALWAYS_INLINE int branch_reduce(const struct branch *branch)
{
    if (branch->count > 1)
        return branch_split(branch);
    int status = attempt_check(&branch->leaves->attempt);
    return status ? status : leaf_fold(branch->leaves, branch->first, branch->value);
}

static int branch_reduce_stolen(void *branch)
{
    return branch_reduce(branch);
}

static int branch_split(const struct branch *branch)
{
    struct leaves *leaves = branch->leaves;
    struct accumulator accumulator;
    void *value = accumulator_open(&accumulator, leaves->reducer->size);
    if (!value)
        return attempt_note(&leaves->attempt, -ENOMEM);
    uint64_t half = branch->count / 2;
    struct branch right = {leaves, branch->first + half, branch->count - half, value};
    weir_job job;
    weir_fork(&job, branch_reduce_stolen, &right);
    int status = branch_reduce(&(struct branch){leaves, branch->first, half, branch->value});
    if (!weir_reclaim(&job))
        status = status ? status : job.status;
    else if (status == 0)
        status = branch_reduce(&right);
    if (status == 0)
        leaves->reducer->combine(branch->value, value, leaves->arg);
    accumulator_close(&accumulator, value);
    return status;
}

static int reduce_root(void *arg)
{
    const struct branch *root = arg;
    const weir_reducer *reducer = root->leaves->reducer;
    if (root->count > 0)
        return branch_reduce(root);
    memcpy(root->value, reducer->identity, reducer->size);
    return 0;
}

int weir_reduce(int64_t begin, int64_t end, const weir_reducer *reducer, void *arg, void *result)
{
    struct leaves leaves;
    if (!result || !leaves_init(&leaves, begin, end, reducer, arg))
        return -EINVAL;
    /* Not `result` itself, which an error must leave alone, and which may be the identity. */
    struct accumulator accumulator;
    struct branch root = {&leaves, 0, leaves.count, accumulator_open(&accumulator, reducer->size)};
    if (!root.value)
        return -ENOMEM;
    int status = attempt_run(&leaves.attempt, reducer->pool, NULL, reduce_root, &root);
    if (status == 0)
        memcpy(result, root.value, reducer->size);
    accumulator_close(&accumulator, root.value);
    return status;
}
