/* replay.c: weir_graph and weir_scratch, from the main thread. */
#include "pool.h"
#include "replays.h"

static weir_graph *graph;
static weir_scratch *scratch;
static int64_t scratch_sum;

static int run_node(void *number)
{
    run_replay_node((int)(intptr_t)number);
    return 0;
}

static void add(int number, const int *after, int after_count)
{
    weir_node_spec spec = {.fn = run_node,
                           .arg = (void *)(intptr_t)number,
                           .after = after,
                           .after_count = after_count};
    VERIFY(weir_graph_add(graph, &spec) == number);
}

static void run(void)
{
    VERIFY(weir_graph_run(graph, NULL) == 0);
}

static void for_each(int64_t count, item_fn *item, void *arg)
{
    VERIFY(weir_for(0, count, item, arg, NULL) == 0);
}

static void use_scratch(int64_t count)
{
    for (; count > 0; count--) {
        void *counter;
        VERIFY(weir_scratch_take(scratch, &counter) == 0);
        ++*(int64_t *)counter;
        weir_scratch_give(scratch, counter);
    }
}

static void add_counter(void *counter, void *arg)
{
    (void)arg;
    scratch_sum += *(int64_t *)counter;
}

static int64_t finish_scratch(void)
{
    weir_scratch_destroy(scratch);
    scratch = NULL;
    return scratch_sum;
}

static int offer_workloads(void *arg)
{
    (void)arg;
    VERIFY(weir_graph_create(&graph) == 0);
    offer_replays(&(struct replay_runtime){add, run});
    weir_graph_destroy(graph);
    weir_scratch_spec spec = {.size = sizeof(int64_t), .finish = add_counter};
    VERIFY(weir_scratch_create(&scratch, &spec) == 0);
    offer_scratch(weir_pool_workers(NULL), for_each, use_scratch, finish_scratch);
    weir_scratch_destroy(scratch);
    return 0;
}

int main(int argc, char **argv)
{
    return run_in_pool(harness_begin(argc, argv, ""), offer_workloads);
}
