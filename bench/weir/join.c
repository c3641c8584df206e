/* join.c: weir on the trees of tasks and on the small group. The trees start in a task, or in
 * variant "main" on the main thread. The group is the main thread's, in the default pool, or in
 * variant "chosen" in a pool whose worker count the program chose. */
#include "joins.h"
#include "pool.h"

struct half {
    tree_fn *tree;
    int64_t first, leaves, sum;
};

static int sum_half(void *arg)
{
    struct half *half = arg;
    half->sum = half->tree(half->first, half->leaves);
    return 0;
}

static int64_t spawn_one(int64_t first, int64_t leaves)
{
    if (leaves == 1)
        return tree_leaf(first);
    struct half upper = {spawn_one, first + leaves / 2, leaves / 2, 0};
    weir_task *task;
    VERIFY(weir_spawn(NULL, sum_half, &upper, &task) == 0);
    int64_t lower = spawn_one(first, leaves / 2);
    VERIFY(weir_join(task) == 0);
    return lower + upper.sum;
}

static int64_t spawn_both(int64_t first, int64_t leaves)
{
    if (leaves == 1)
        return tree_leaf(first);
    struct half lower = {spawn_both, first, leaves / 2, 0};
    struct half upper = {spawn_both, first + leaves / 2, leaves / 2, 0};
    weir_task *lower_task, *upper_task;
    VERIFY(weir_spawn(NULL, sum_half, &lower, &lower_task) == 0);
    VERIFY(weir_spawn(NULL, sum_half, &upper, &upper_task) == 0);
    VERIFY(weir_join(lower_task) == 0);
    VERIFY(weir_join(upper_task) == 0);
    return lower.sum + upper.sum;
}

static int64_t by_groups(int64_t first, int64_t leaves)
{
    if (leaves == 1)
        return tree_leaf(first);
    struct half lower = {by_groups, first, leaves / 2, 0};
    struct half upper = {by_groups, first + leaves / 2, leaves / 2, 0};
    weir_group *group;
    VERIFY(weir_group_create(&group, NULL) == 0);
    VERIFY(weir_group_spawn(group, sum_half, &lower) == 0);
    VERIFY(weir_group_spawn(group, sum_half, &upper) == 0);
    VERIFY(weir_group_destroy(group) == 0);
    return lower.sum + upper.sum;
}

static void run_small_group(job_fn *task, void *const *args)
{
    weir_group *group;
    VERIFY(weir_group_create(&group, NULL) == 0);
    for (int i = 0; i < SMALL_GROUP; i++)
        VERIFY(weir_group_spawn(group, task, args[i]) == 0);
    VERIFY(weir_group_destroy(group) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    offer_trees(spawn_one, spawn_both, by_groups);
    offer_small_group(run_small_group);
    return 0;
}

/* A join alone might run the task here. */
static int offer_in_task(void *unused)
{
    weir_task *task;
    VERIFY(weir_spawn(NULL, offer_workloads, unused, &task) == 0);
    VERIFY(weir_task_wait(task, WEIR_FOREVER) == 0);
    return weir_join(task);
}

int main(int argc, char **argv)
{
    int workers = harness_begin(argc, argv, "main chosen");
    if (harness_variant_is("main") || harness_variant_is("chosen"))
        return run_in_pool(workers, offer_workloads);
    if (!harness_workload_is("small_group"))
        return run_in_pool(workers, offer_in_task);
    offer_small_group(run_small_group);
    return harness_end();
}
