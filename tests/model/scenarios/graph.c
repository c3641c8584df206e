/* graph.c: each node runs once in each run, after its predecessors, and sees what they did. No
 * node waits for a lane while a worker is free. The data is plain, so a missing order is a race.
 * Only the first run is timed, so the third meets the gates as the second left them. */
#include "scenario.h"

enum { MOST_NODES = 6, FAILURE = 5 };

static weir_graph *graph;
static int node_count, run_number, caller;
static struct node {
    unsigned needs; /* a bit for each predecessor */
    bool on_caller;
    int (*extra)(void);
    int runs;
} nodes[MOST_NODES];

static int run_node(void *arg)
{
    struct node *node = arg;
    REQUIRE(!node->on_caller || model_thread_index() == caller);
    int status = node->extra ? node->extra() : 0;
    for (int earlier = 0; earlier < MOST_NODES; earlier++)
        REQUIRE(!(node->needs >> earlier & 1) || nodes[earlier].runs == run_number);
    REQUIRE(++node->runs == run_number);
    return status;
}

static void add(struct node node)
{
    int after[MOST_NODES];
    weir_node_spec spec = {run_node, &nodes[node_count], .after = after,
                           .on_caller = node.on_caller};
    for (int earlier = 0; earlier < node_count; earlier++) {
        if (node.needs >> earlier & 1)
            after[spec.after_count++] = earlier;
    }
    nodes[node_count] = node;
    REQUIRE((graph || weir_graph_create(&graph) == 0) &&
            weir_graph_add(graph, &spec) == node_count++);
}

static void run_and_destroy(int runs, weir_graph_options options, int status)
{
    caller = model_thread_index();
    for (run_number = 1; run_number <= runs; run_number++) {
        REQUIRE(weir_graph_run(graph, &options) == status);
        for (int number = 0; status == 0 && number < node_count; number++)
            REQUIRE(nodes[number].runs == run_number);
    }
    weir_graph_destroy(graph);
    REQUIRE(weir_pool_destroy(options.pool) == 0);
}

static struct meter arrivals;

/* Nodes meet in pairs, so each pair needs two lanes. */
static int meet(void)
{
    meter_await(&arrivals, (meter_add(&arrivals, 1) + 1) / 2 * 2);
    return 0;
}

static int pause_briefly(void)
{
    model_step();
    return 0;
}

SCENARIO(graph_gates_open_once_and_wind_up_again, 1000)
{
    add((struct node){.needs = 0});
    add((struct node){.needs = 0});
    add((struct node){.needs = 1, .extra = pause_briefly});
    add((struct node){.needs = 1 | 2, .extra = pause_briefly});
    add((struct node){.needs = 4 | 8, .on_caller = model_choose(2)});
    run_and_destroy(3, (weir_graph_options){.pool = pool_of(2, 0)}, 0);
}

/* Either lane may go idle, sleep or leave in the narrow part, just as the other needs it again. */
SCENARIO(graph_calls_lanes_back, 1500)
{
    add((struct node){.needs = 0, .extra = meet});
    add((struct node){.needs = 0, .extra = meet});
    add((struct node){.needs = 1 | 2, .extra = pause_briefly, .on_caller = model_choose(2)});
    add((struct node){.needs = 4, .extra = meet});
    add((struct node){.needs = 4, .extra = meet});
    run_and_destroy(1, (weir_graph_options){.pool = pool_of(2, 0), .limit = 2}, 0);
}

static int wait_briefly(void)
{
    return run_number > 1 ? weir_sleep(1) : 0;
}

/* With a slow clock the second run starts solo, and its wait lets a helper come at any later step.
 */
SCENARIO(graph_solo_is_caught_up, 1000)
{
    add((struct node){.needs = 0});
    add((struct node){.needs = 1, .extra = wait_briefly});
    add((struct node){.needs = 1, .extra = pause_briefly});
    add((struct node){.needs = 2, .extra = pause_briefly});
    add((struct node){.needs = 2});
    run_and_destroy(2, (weir_graph_options){.pool = pool_of(2, 0)}, 0);
}

/* The solo counts no step of a chain, but a gate needs its count for the next run. */
SCENARIO(graph_solo_is_caught_up_in_a_chain, 300)
{
    add((struct node){.needs = 0});
    add((struct node){.needs = 1, .extra = wait_briefly});
    add((struct node){.needs = 2, .extra = wait_briefly});
    add((struct node){.needs = 1 | 4});
    run_and_destroy(3, (weir_graph_options){.pool = pool_of(2, 0)}, 0);
}

static int fail(void)
{
    return FAILURE;
}

SCENARIO(graph_failure_leaves_the_gates_ready, 200)
{
    add((struct node){.needs = 0, .extra = fail});
    add((struct node){.needs = 0, .extra = pause_briefly});
    add((struct node){.needs = 1 | 2});
    run_and_destroy(3, (weir_graph_options){.pool = pool_of(2, 0), .keep_going = true}, FAILURE);
    REQUIRE(nodes[1].runs == 3 && nodes[2].runs == 0);
}
