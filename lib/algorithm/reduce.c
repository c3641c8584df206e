/* reduce.c: weir_reduce. It combines the leaves in a balanced tree, whoever runs each branch.
 *
 * Usually a sweep runs the leaves, so a short reduction calls nobody, and in a long one each worker
 * keeps its part. That needs a place for each leaf's value. If those would take too much memory,
 * the tree forks instead. */
#include "algorithm/leaves.h"

/* A small value lives on the stack. A larger one could overflow it, at one for each level. */
struct accumulator {
    _Alignas(CACHE_LINE) char small[CACHE_LINE];
};

/* A larger one that is not in use. To allocate it again, and perhaps to fault it in, would cost
 * more than its leaf's copy and combine together. */
struct unused {
    struct unused *next;
};

struct reduction {
    struct leaves leaves;
    struct lock lock;
    struct unused *unused; /* what thieves have left */
};

static void unused_push(struct unused **list, void *value)
{
    ((struct unused *)value)->next = *list;
    *list = value;
}

static void *unused_pop(struct unused **list)
{
    struct unused *first = *list;
    if (first)
        *list = first->next;
    return first;
}

static NOINLINE void *reduction_allocate(struct reduction *reduction)
{
    lock_acquire(&reduction->lock);
    void *value = unused_pop(&reduction->unused);
    lock_release(&reduction->lock);
    return value ? value : allocate_values(1, reduction->leaves.reducer->size);
}

static NOINLINE void reduction_give_back(struct reduction *reduction, void *value)
{
    lock_acquire(&reduction->lock);
    unused_push(&reduction->unused, value);
    lock_release(&reduction->lock);
}

/* NULL if the value is too large for it. */
static void *accumulator_open(struct accumulator *accumulator, const struct reduction *reduction)
{
    return reduction->leaves.reducer->size <= sizeof accumulator->small ? accumulator->small : NULL;
}

/* ---- By forks ---- */

struct branch {
    struct reduction *reduction;
    uint64_t first, count;
    void *value; /* where its result goes; if NULL, it gets one as it starts */
};

static int branch_split(const struct branch *branch, struct unused **own);

/* Only a leaf asks about cancellation. A branch gives up as soon as its first leaf has. */
static ALWAYS_INLINE int branch_reduce(struct branch *branch, struct unused **own)
{
    struct leaves *leaves = &branch->reduction->leaves;
    if (!branch->value && !(branch->value = unused_pop(own)) &&
        !(branch->value = reduction_allocate(branch->reduction)))
        return attempt_note(&leaves->attempt, -ENOMEM);
    if (branch->count > 1)
        return branch_split(branch, own);
    int status = attempt_check(&leaves->attempt);
    return status ? status : leaf_fold(leaves, branch->first, branch->value);
}

/* For the root, or a stolen branch. It keeps its own unused values, which need no lock. */
static int branch_run(void *arg)
{
    struct branch *branch = arg;
    struct unused *own = NULL;
    int status = branch_reduce(branch, &own);
    while (own)
        reduction_give_back(branch->reduction, unused_pop(&own));
    return status;
}

static int branch_split(const struct branch *branch, struct unused **own)
{
    struct reduction *reduction = branch->reduction;
    struct accumulator accumulator;
    uint64_t half = branch->count / 2;
    struct branch left = {reduction, branch->first, half, branch->value};
    struct branch right = {reduction, branch->first + half, branch->count - half,
                           accumulator_open(&accumulator, reduction)};
    weir_job job;
    weir_fork(&job, branch_run, &right);
    int status = branch_reduce(&left, own);
    bool is_stolen = !weir_reclaim(&job);
    if (status == 0)
        status = is_stolen ? job.status : branch_reduce(&right, own);
    if (status == 0)
        reduction->leaves.reducer->combine(branch->value, right.value, reduction->leaves.arg);
    if (!right.value || right.value == accumulator.small)
        return status;
    if (is_stolen)
        reduction_give_back(reduction, right.value);
    else
        unused_push(own, right.value);
    return status;
}

/* ---- By a sweep ---- */

/* The tree, as a chunk sees it. It combines each branch that lies within it. Where it has only one
 * side of a branch, it leaves that side's value at the side's first leaf; and whichever chunk
 * brings the second side combines them, and goes on up. */
struct meeting {
    struct branch *root;
    char *values;
    ATOMIC(bool) * has_side; /* for each branch, at the first leaf of its right side */
};

struct climb {
    struct meeting meeting;
    struct leaves *leaves;
    struct lane *lane;
    uint64_t first, end; /* of its leaves; the end is lowered once the lane refuses one */
};

/* Brings one side of the branch that is cut at `middle`. True if `value` is now the whole's. */
static NOINLINE bool climb_meet(const struct climb *climb, uint64_t first, uint64_t middle,
                                bool is_left, const void *side, void *value)
{
    const struct leaves *leaves = climb->leaves;
    size_t size = leaves->reducer->size;
    char *left = climb->meeting.values + first * size, *right = left + (middle - first) * size;
    leaves_copy(leaves, FAULT_POINT(side, is_left) ? left : right, side);
    /* Release and acquire: pairs with the same swap by the chunk that has the other side. */
    if (!atomic_swap(&climb->meeting.has_side[middle], true, ACQ_REL))
        return false;
    leaves_copy(leaves, value, left);
    leaves->reducer->combine(value, right, leaves->arg);
    return true;
}

static bool climb_split(struct climb *climb, uint64_t first, uint64_t count, void *value);

/* Runs the chunk's part of a branch. True if `value` is now the whole branch's. */
static ALWAYS_INLINE bool climb_branch(struct climb *climb, uint64_t first, uint64_t count,
                                       void *value)
{
    if (first >= climb->end || first + count <= climb->first)
        return false;
    if (count > 1)
        return climb_split(climb, first, count, value);
    if (lane_admits(climb->lane, first))
        return leaf_fold(climb->leaves, first, value) == 0;
    climb->end = first;
    return false;
}

static bool climb_split(struct climb *climb, uint64_t first, uint64_t count, void *value)
{
    struct accumulator right;
    uint64_t half = count / 2;
    bool has_left = climb_branch(climb, first, half, value);
    bool has_right = climb_branch(climb, first + half, count - half, right.small);
    if (has_left != has_right)
        return climb_meet(climb, first, first + half, has_left, has_left ? value : right.small,
                          value);
    if (has_left)
        climb->leaves->reducer->combine(value, right.small, climb->leaves->arg);
    return has_left;
}

static void reduce_chunk(struct lane *lane, void *arg)
{
    const struct meeting *meeting = arg;
    struct branch *root = meeting->root;
    struct climb climb = {*meeting, &root->reduction->leaves, lane, lane->from, root->count};
    struct accumulator whole;
    if (climb_split(&climb, 0, root->count, whole.small))
        leaves_copy(climb.leaves, root->value, whole.small);
}

static int reduce_by_sweep(struct branch *root)
{
    const struct leaves *leaves = &root->reduction->leaves;
    struct room room;
    char *values = room_open(&room, root->count, leaves->reducer->size + sizeof(ATOMIC(bool)));
    if (!values)
        return branch_run(root);
    struct meeting meeting = {root, values, (void *)(values + root->count * leaves->reducer->size)};
    memset(meeting.has_side, 0, root->count * sizeof *meeting.has_side);
    int status =
        sweep_run(&(struct sweep){reduce_chunk, &meeting, root->count,
                                  leaves_kind(leaves, (uintptr_t)leaves->reducer->fold), "reduce"});
    room_close(&room, values);
    return status;
}

static int reduce_root(void *arg)
{
    struct branch *root = arg;
    if (root->value && root->count > 1 && root->count <= MOST_DEFAULT_LEAVES)
        return reduce_by_sweep(root);
    return root->count > 0 ? branch_run(root) : 0;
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
    int status = algorithm_run(&leaves->attempt, reducer->pool, NULL, reduce_root, &root);
    if (status == 0)
        memmove(result, root.count > 0 ? root.value : reducer->identity, reducer->size);
    if (root.value != accumulator.small)
        free(root.value);
    while (reduction.unused)
        free(unused_pop(&reduction.unused));
    return status;
}
