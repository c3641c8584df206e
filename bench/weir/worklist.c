/* worklist.c: weir on the worklists, through one group with default options. */
#include "pool.h"
#include "worklists.h"

static weir_group *group;

static void add(job_fn *visit, void *item)
{
    VERIFY(weir_group_spawn(group, visit, item) == 0);
}

static void run(job_fn *visit, void *first)
{
    VERIFY(weir_group_create(&group, NULL) == 0);
    add(visit, first);
    VERIFY(weir_group_destroy(group) == 0);
}

static int offer_workloads(void *unused)
{
    (void)unused;
    const struct worklist worklist = {run, add};
    offer_flood_fill(&worklist);
    offer_branch_and_bound(&worklist);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
