/* picture.c: writes a graph in Graphviz's language. */
#include "graph/graph.h"
#include "inspect/words.h"

#include <inttypes.h>
#include <stdlib.h>

#define CRITICAL_STYLE "color=\"#c0392b\", penwidth=2"

/* A node that has not been timed still counts, so the path is then the one with the most nodes. */
static weir_time picture_weight(const struct graph_node *node)
{
    return MAXIMUM(node->time, 1);
}

/* With no floating point, which the locale would spell its own way. */
static void picture_write_time(FILE *out, weir_time time)
{
    weir_time unit = time < WEIR_MS(1)        ? WEIR_US(1)
                     : time < WEIR_SECONDS(1) ? WEIR_MS(1)
                                              : WEIR_SECONDS(1);
    (void)fprintf(out, "%" PRId64 ".%02d %s", time / unit, (int)(time % unit * 100 / unit),
                  unit == WEIR_US(1)   ? "us"
                  : unit == WEIR_MS(1) ? "ms"
                                       : "s");
}

/* The critical path, as far as the nodes have been written. */
struct critical_path {
    uint32_t last;
    weir_time left, time;
};

/* Nodes come in order, so the path goes on with the first that follows it and is as long. */
static bool critical_path_goes_on(const struct critical_path *path, const weir_graph *graph,
                                  const struct ranking *ranking)
{
    const struct graph_node *node = &graph->nodes[ranking->number];
    bool follows = path->last == NO_NODE;
    for (uint32_t i = 0; i < node->predecessor_count; i++)
        follows |= graph_predecessors(graph, node)[i] == path->last;
    return follows && ranking->path == path->left;
}

static void picture_write_node(FILE *out, const struct graph_node *node, uint32_t number,
                               bool is_critical)
{
    (void)fprintf(out, "  n%" PRIu32 " [label=\"", number);
    if (node->name)
        write_label(out, node->name);
    else
        (void)fprintf(out, "node %" PRIu32, number);
    if (node->timings) {
        (void)fputs("\\n", out);
        picture_write_time(out, node->time);
    }
    (void)fprintf(out, "\"%s%s];\n", node->home == CALLERS_HOME ? ", fillcolor=\"#d6eaf8\"" : "",
                  is_critical ? ", " CRITICAL_STYLE : "");
}

static void picture_write(FILE *out, const weir_graph *graph, struct ranking *rankings)
{
    struct critical_path path = {NO_NODE, graph_measure_paths(graph, rankings, picture_weight), 0};
    weir_time work = 0;
    (void)fputs("digraph weir {\n  rankdir=LR;\n  fontname=sans;\n"
                "  node [shape=box, style=filled, fillcolor=white, fontname=sans];\n",
                out);
    for (uint32_t number = 0; number < graph->node_count; number++) {
        const struct graph_node *node = &graph->nodes[number];
        bool is_critical = critical_path_goes_on(&path, graph, &rankings[number]);
        picture_write_node(out, node, number, is_critical);
        for (uint32_t i = 0; i < node->predecessor_count; i++) {
            uint32_t earlier = graph_predecessors(graph, node)[i];
            (void)fprintf(out, "  n%" PRIu32 " -> n%" PRIu32 "%s;\n", earlier, number,
                          is_critical && earlier == path.last ? " [" CRITICAL_STYLE "]" : "");
        }
        work += node->time;
        if (is_critical)
            path = (struct critical_path){number, path.left - picture_weight(node),
                                          path.time + node->time};
    }
    if (work > 0) {
        (void)fputs("  label=\"critical path ", out);
        picture_write_time(out, path.time);
        (void)fputs(", all nodes ", out);
        picture_write_time(out, work);
        (void)fputs("\";\n", out);
    }
    (void)fputs("}\n", out);
}

int weir_graph_write(weir_graph *graph, FILE *out)
{
    int status = out ? graph_acquire(graph) : -EINVAL;
    if (status)
        return status;
    struct ranking *rankings = calloc((size_t)graph->node_count + 1, sizeof *rankings);
    if (rankings) {
        flockfile(out);
        picture_write(out, graph, rankings);
        status = finish_writing(out);
        funlockfile(out);
    }
    graph_release(graph);
    status = rankings ? status : -ENOMEM;
    free(rankings);
    return status;
}
