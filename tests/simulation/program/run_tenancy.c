/* run_tenancy.c: the rules for which code may be on which thread, checked as each node starts. */
#include "program/run.h"

#include <inttypes.h>

#define DOUBLING_PERIOD WEIR_MS(100)

bool pool_shares_all(const struct program *program, int pool)
{
    int spares = program->pools[pool].spare_threads;
    return spares ? spares != WEIR_UNBOUNDED : program->has_hooks[pool];
}

/* A node may run on a thread of any pool that an ancestor is in. */
static bool any_pool_shares_all(void)
{
    bool shares = false;
    for (int pool = 0; pool < world.program->pool_count; pool++)
        shares |= pool_shares_all(world.program, pool);
    return shares;
}

static bool is_ancestor(const struct node *outer, const struct node *node)
{
    return node->id > outer->id && node->id <= outer->last_id;
}

static bool has_shared_task(const struct tenant *tenant, int pool)
{
    while (tenant && !(tenant->is_shared_task && tenant->node->task_pool == pool))
        tenant = tenant->older;
    return tenant != NULL;
}

static bool is_clients_thread(const struct tenant *tenant)
{
    while (tenant && tenant->node)
        tenant = tenant->older;
    return tenant != NULL;
}

static void count_shared_thread(const struct tenant *tenant, int change)
{
    const struct node *node = tenant->node;
    if (!tenant->is_shared_task || has_shared_task(*host_local(), node->task_pool))
        return;
    int threads = count_add(&world.shared_threads[node->task_pool], change);
    EXPECT_AT(node,
              any_pool_shares_all() || threads <= world.program->pools[node->task_pool].workers,
              "tasks that share take at most a thread for each worker");
}

static void expect_good_neighbours(const struct node *node)
{
    for (const struct tenant *other = *host_local(); other; other = other->older) {
        if (!other->node || is_ancestor(other->node, node))
            continue;
        EXPECT_AT(node, !other->node->never_waits,
                  "nothing unrelated runs inside code that never waits");
        EXPECT_AT(node, any_pool_shares_all() || (node->may_share && other->node->may_share),
                  "work shares a thread only if the program says so");
    }
}

/* For a task that does not share, and starts on top of other code. */
static void expect_called_by_join(const struct node *node, const struct tenant *below)
{
    const weir_pool_options *pool = &world.program->pools[node->task_pool];
    EXPECT_AT(node, below->node && record_of(below->node)->is_joining,
              "only a join runs a task on top of other code");
    EXPECT_AT(node, pool->spare_threads != WEIR_UNBOUNDED, "unbounded threads run none in place");
    EXPECT_AT(node, host_free_stack() + STACK_SLACK >= pool->stack_size, "it has a whole stack");
}

void tenant_enter(struct tenant *tenant, const struct node *node)
{
    struct tenant **newest = (struct tenant **)host_local();
    *tenant = (struct tenant){node, *newest, node && node->is_task && node->may_share};
    if (node) {
        bool is_guest = is_clients_thread(*newest),
             is_alone = !any_pool_shares_all() && !node->may_share;
        expect_good_neighbours(node);
        count_shared_thread(tenant, 1);
        EXPECT_AT(node, !is_alone || host_free_stack() > 0, "it is on its thread's own stack");
        EXPECT_AT(node, is_guest || !host_is_niced(), "a thread has the creator's nice value");
        if (is_alone && node->is_task && *newest)
            expect_called_by_join(node, *newest);
        if (is_guest && node->is_task)
            EXPECT_AT(node, !node->may_share && !world.program->has_hooks[node->task_pool],
                      "an outside thread runs no task that shares, or that expects the hooks");
    }
    *newest = tenant;
}

void tenant_leave(struct tenant *tenant)
{
    struct tenant **place = (struct tenant **)host_local();
    while (*place && *place != tenant)
        place = &(*place)->older;
    EXPECT(*place, "code has left its thread");
    *place = tenant->older;
    count_shared_thread(tenant, -1);
}

void expect_threads_bounded(weir_pool *pool, const weir_pool_options *options, int most_lanes,
                            weir_time since)
{
    weir_stats stats;
    weir_pool_stats(pool, &stats);
    weir_time doublings = (weir_now() - since) / DOUBLING_PERIOD;
    int first = host_first_thread_bound() > most_lanes ? host_first_thread_bound() : most_lanes;
    int64_t spares = options->spare_threads ? options->spare_threads
                     : doublings < 20       ? (int64_t)first << doublings
                                            : INT32_MAX;
    EXPECT((int64_t)stats.peak_threads - options->workers <= (spares > 0 ? spares : 0),
           "%d workers have had %" PRIu64 " threads, which is above the bound", options->workers,
           stats.peak_threads);
}
