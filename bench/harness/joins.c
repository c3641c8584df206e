/* joins.c: sizes, times and verifies the trees of tasks, and the small group. */
#include "joins.h"

#include "measure.h"

enum { LEAVES = 1024, LEAF_STEPS = 2 * STEPS_IN_MICROSECOND };

int64_t tree_leaf(int64_t number)
{
    compute_steps(LEAF_STEPS);
    return number;
}

static void sum_tree(void *tree)
{
    VERIFY((*(tree_fn **)tree)(0, LEAVES) == LEAVES * (LEAVES - 1) / 2);
}

/* A thread that a runtime has started lingers for far longer than this run. */
static void time_tree(tree_fn *tree)
{
    int64_t trees;
    report("time", time_repeated(sum_tree, &tree, &trees) / 1e3, "us/tree");
    report("threads", status_number("Threads:"), "threads");
    report_work(trees);
}

void offer_trees(tree_fn *spawn_one, tree_fn *spawn_both, tree_fn *by_groups)
{
    if (chosen("tree_one"))
        time_tree(spawn_one);
    if (chosen("tree_both"))
        time_tree(spawn_both);
    if (chosen("tree_groups"))
        time_tree(by_groups);
}

static struct task_counter member_runs[SMALL_GROUP];
static void *member_args[SMALL_GROUP];

static int run_member(void *runs)
{
    compute_steps(STEPS_IN_MICROSECOND);
    ((struct task_counter *)runs)->value++;
    return 0;
}

static void run_small_group(void *run)
{
    (*(small_group_fn **)run)(run_member, member_args);
}

void offer_small_group(small_group_fn *run)
{
    if (!chosen("small_group"))
        return;
    for (int i = 0; i < SMALL_GROUP; i++)
        member_args[i] = &member_runs[i];
    int64_t groups;
    double each = time_repeated(run_small_group, &run, &groups);
    for (int i = 0; i < SMALL_GROUP; i++)
        VERIFY(member_runs[i].value == groups);
    report("time", each / 1e3, "us/group");
    report_work(groups);
}
