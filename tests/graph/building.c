/* building.c: adding nodes, and what is refused. */
#include "child.h"
#include "graphs.h"

#include <string.h>

TEST(building, bad_input_changes_nothing)
{
    weir_graph *graph = make_graph();
    counter calls = 0;
    CHECK_EQ(add_node(graph, (weir_node_spec){.fn = count_call, .arg = &calls}), 0);
    const weir_use uses[] = {{&calls, true}, {NULL, false}};
    const weir_node_spec bad[] = {
        {0},
        {.fn = must_not_run, AFTER(1)},
        {.fn = must_not_run, AFTER(0, -1)},
        {.fn = must_not_run, AFTER(0, INT_MAX)},
        {.fn = must_not_run, .after_count = 1},
        {.fn = must_not_run, .after = (int[]){0}, .after_count = -1},
        {.fn = must_not_run, .after = (int[]){0}, .after_count = WEIR_MAX_DEPENDENCIES + 1},
        {.fn = must_not_run, .use_count = 1},
        {.fn = must_not_run, .uses = uses, .use_count = 2},
        {.fn = must_not_run, .uses = uses, .use_count = -1},
        {.fn = must_not_run, .uses = uses, .use_count = WEIR_MAX_DEPENDENCIES + 1},
        {.fn = must_not_run, .arg_size = 1},
        {.fn = must_not_run, .arg = &calls, .arg_size = WEIR_MAX_ARG_SIZE + 1},
    };
    for (int i = 0; i < LENGTH_OF(bad); i++)
        CHECK_EQ(weir_graph_add(graph, &bad[i]), -EINVAL);
    CHECK_EQ(weir_graph_create(NULL), -EINVAL);
    CHECK_EQ(weir_graph_add(graph, NULL), -EINVAL);
    CHECK_EQ(weir_graph_add(NULL, &(weir_node_spec){.fn = succeed}), -EINVAL);
    CHECK_EQ(weir_graph_run(NULL, NULL), -EINVAL);
    CHECK_EQ(run_graph(graph, (weir_graph_options){.limit = -1}), -EINVAL);
    CHECK_EQ(weir_graph_write(graph, NULL), -EINVAL);
    CHECK_EQ(weir_graph_write(NULL, stdout), -EINVAL);
    weir_graph_destroy(NULL);

    CHECK_EQ(add_node(graph, (weir_node_spec){.fn = count_call, .arg = &calls, AFTER(0, 0)}), 1);
    CHECK_EQ(weir_graph_run(graph, NULL), 0);
    CHECK_EQ(count_of(&calls), 2);
    weir_graph_destroy(graph);
}

TEST(building, too_many_dependencies_are_refused)
{
    static const int after[WEIR_MAX_DEPENDENCIES];
    weir_graph *graph = make_graph();
    weir_node_spec spec = {.fn = succeed};
    add_node(graph, spec);
    /* Repeats count, so this takes no memory. A sanitizer would take too long over all of them. */
    spec.after = after;
    spec.after_count = WEIR_MAX_DEPENDENCIES;
    add_nodes(graph, TEST_SCALE(WEIR_MAX_GRAPH_DEPENDENCIES / WEIR_MAX_DEPENDENCIES, 1), spec);
    spec.after_count = 1;
    CHECK_EQ(weir_graph_add(graph, &spec), TEST_SCALE(-E2BIG, 2));
    CHECK_EQ(weir_graph_run(graph, NULL), 0);
    weir_graph_destroy(graph);
}

TEST(building, an_empty_graph_runs)
{
    weir_graph *graph = make_graph();
    CHECK_EQ(run_graph(graph, (weir_graph_options){.timeout = -1}), 0);
    weir_graph_destroy(graph);
}

typedef struct {
    _Alignas(64) int runs;
    int *report;
} tally;

static int count_in_copy(void *arg)
{
    tally *copy = arg;
    CHECK_EQ((uintptr_t)copy % _Alignof(tally), 0);
    *copy->report = ++copy->runs;
    return 0;
}

TEST(building, a_copied_argument_is_aligned_and_lasts_between_runs)
{
    weir_graph *graph = make_graph();
    int reports[8] = {0};
    for (int i = 0; i < LENGTH_OF(reports); i++) {
        tally own = {.runs = 10 * i, .report = &reports[i]};
        add_node(graph, (weir_node_spec){count_in_copy, &own, sizeof own, .name = "copy"});
        memset(&own, 0xFF, sizeof own);
    }
    for (int run = 1; run <= RUNS; run++) {
        CHECK_EQ(weir_graph_run(graph, NULL), 0);
        for (int i = 0; i < LENGTH_OF(reports); i++)
            CHECK_EQ(reports[i], 10 * i + run);
    }
    weir_graph_destroy(graph);
}

static int meddle(void *graph)
{
    CHECK_EQ(weir_graph_run(graph, NULL), -EBUSY);
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){.fn = must_not_run}), -EBUSY);
    CHECK_EQ(weir_graph_write(graph, stdout), -EBUSY);
    return 0;
}

static int meddle_here_and_on_a_thread(void *graph)
{
    outside_thread thread;
    start_thread(&thread, meddle, graph);
    return meddle(graph) | join_thread(&thread);
}

POOL_TEST(building, a_running_graph_is_busy)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    add_nodes(graph, 3, (weir_node_spec){.fn = meddle_here_and_on_a_thread, .arg = graph});
    CHECK_EQ(weir_run(pool, run_graph_here, graph), 0);
    CHECK_EQ(add_node(graph, (weir_node_spec){.fn = succeed}), 3);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

typedef struct {
    weir_graph *graph;
    int total; /* plain, so that TSan checks the order */
} shared_graph;

static int add_to_total(void *shared)
{
    ((shared_graph *)shared)->total++;
    return 0;
}

static int add_a_writer(int64_t index, void *arg)
{
    shared_graph *shared = arg;
    weir_use use = {&shared->total, true};
    add_node(shared->graph, (weir_node_spec){add_to_total, shared, .uses = &use, .use_count = 1,
                                             .on_caller = index % 9 == 0});
    return 0;
}

POOL_TEST(building, threads_may_add_at_once)
{
    weir_pool *pool = make_pool(workers);
    shared_graph shared = {make_graph(), 0};
    CHECK_EQ(weir_for(0, 5000, add_a_writer, &shared, &(weir_for_options){.pool = pool}), 0);
    CHECK_EQ(weir_run(pool, run_graph_here, shared.graph), 0);
    CHECK_EQ(shared.total, 5000);
    weir_graph_destroy(shared.graph);
    destroy_pool(pool);
}

static int use_inherited_graph(void *graph)
{
    CHECK_EQ(weir_graph_add(graph, &(weir_node_spec){.fn = succeed}), -ESTALE);
    CHECK_EQ(weir_graph_write(graph, stdout), -ESTALE);
    CHECK_EQ(weir_graph_run(graph, NULL), -ESTALE);
    weir_graph_destroy(graph);
    return 0;
}

static int fork_in_a_node(void *graph)
{
    return run_in_child(use_inherited_graph, graph);
}

POOL_TEST(building, a_node_may_fork_a_process)
{
    weir_pool *pool = make_pool(workers);
    weir_graph *graph = make_graph();
    add_nodes(graph, 3, (weir_node_spec){.fn = fork_in_a_node, .arg = graph});
    CHECK_EQ(run_graph(graph, (weir_graph_options){.pool = pool}), 0);
    CHECK_EQ(run_as_task(pool, run_graph_here, graph), 0);
    weir_graph_destroy(graph);
    destroy_pool(pool);
}

TEST(building, a_graph_is_stale_after_a_fork)
{
    weir_graph *graph = make_graph();
    add_node(graph, (weir_node_spec){.fn = succeed});
    CHECK_EQ(run_in_child(use_inherited_graph, graph), 0);
    CHECK_EQ(weir_graph_run(graph, NULL), 0);
    weir_graph_destroy(graph);
}
