/* picture.c: what weir_graph_write says. tests/inspect/programs has Graphviz draw it. */
#include "graphs.h"
#include "inspect/dumps.h"

/* The caller frees it. */
static char *picture_of(weir_graph *graph)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    CHECK(out != NULL);
    CHECK_EQ(weir_graph_write(graph, out), 0);
    CHECK_EQ(fclose(out), 0);
    return text;
}

TEST(picture, edges_are_those_of_after_and_uses_once_each)
{
    weir_graph *graph = make_graph();
    weir_use reads = {graph, false}, writes = {graph, true}, both[] = {reads, writes, reads};
    add_node(graph, (weir_node_spec){succeed, .uses = &writes, .use_count = 1});
    add_nodes(graph, 2, (weir_node_spec){succeed, .uses = &reads, .use_count = 1});
    add_node(graph, (weir_node_spec){succeed, AFTER(2, 2), .uses = &writes, .use_count = 1});
    add_node(graph, (weir_node_spec){succeed, .uses = both, .use_count = 3});
    char *text = picture_of(graph);
    check_matches(text, 5, "->");
    check_matches(text, 5, "n0 -> n1|n0 -> n2|n1 -> n3|n2 -> n3|n3 -> n4");
    check_matches(text, 5, "label=\"node [0-4]\"");
    check_matches(text, 3, "-> .*penwidth");
    free(text);
    weir_graph_destroy(graph);
}

TEST(picture, the_critical_path_follows_the_measured_times)
{
    weir_graph *graph = make_graph();
    char name[] = "slow";
    add_node(graph, (weir_node_spec){succeed, .name = "first", .on_caller = true});
    add_node(graph, (weir_node_spec){succeed, AFTER(0)});
    add_node(graph, (weir_node_spec){succeed, AFTER(1)});
    add_node(graph,
             (weir_node_spec){compute_for, &(weir_time){WEIR_MS(100)}, .name = name, AFTER(0)});
    add_node(graph, (weir_node_spec){succeed, AFTER(0, 2, 3)});
    name[0] = '?';
    CHECK_EQ(run_graph(graph, (weir_graph_options){.limit = 1}), 0);
    char *text = picture_of(graph);
    check_matches(text, 1, "n3 \\[label=\"slow\\\\n([0-9]{3}\\.[0-9]{2} m|[0-9.]+ )s\".*penwidth");
    check_matches(text, 1, "label=\"first.*fillcolor");
    check_matches(text, 2, "(n0 -> n3|n3 -> n4) .*penwidth");
    check_matches(text, 5, "penwidth");
    check_matches(text, 1, "critical path [0-9.]+ m?s, all nodes [0-9.]+ m?s");
    free(text);
    weir_graph_destroy(graph);
}

TEST(picture, a_failed_write_is_reported)
{
    weir_graph *graph = make_graph();
    FILE *full = fopen("/dev/full", "w");
    CHECK(full != NULL);
    CHECK_EQ(weir_graph_write(graph, full), -ENOSPC);
    (void)fclose(full);
    CHECK_EQ(weir_graph_run(graph, NULL), 0);
    weir_graph_destroy(graph);
}
