/* graphs.h: what the tests of graphs share. */
#ifndef TESTS_GRAPH_GRAPHS_H
#define TESTS_GRAPH_GRAPHS_H

#include "fixtures.h"

/* The first two runs are timed, and the later ones are planned from their times. */
enum { RUNS = 5 };

/* For a weir_node_spec. */
#define AFTER(...)                                                                                 \
    .after = (const int[]){__VA_ARGS__}, .after_count = LENGTH_OF(((const int[]){__VA_ARGS__}))

static inline weir_graph *make_graph(void)
{
    weir_graph *graph = NULL;
    CHECK_EQ(weir_graph_create(&graph), 0);
    return graph;
}

static inline int add_node(weir_graph *graph, weir_node_spec spec)
{
    int number = weir_graph_add(graph, &spec);
    CHECK_LE(0, number);
    return number;
}

static inline void add_nodes(weir_graph *graph, int count, weir_node_spec spec)
{
    for (int i = 0; i < count; i++)
        add_node(graph, spec);
}

static inline int run_graph(weir_graph *graph, weir_graph_options options)
{
    return weir_graph_run(graph, &options);
}

/* In the caller's pool, as a weir_fn. */
static inline int run_graph_here(void *graph)
{
    return weir_graph_run(graph, NULL);
}

static inline int compute_for(void *duration)
{
    for (weir_time end = weir_now() + *(weir_time *)duration; weir_now() < end;) {
    }
    return 0;
}

#endif
