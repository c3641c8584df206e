/* odd_names.c: writes a graph whose names would mean something to Graphviz, for test_frame.py. */
#include <string.h>
#include <weir.h>

static int never_run(void *unused)
{
    return unused == NULL;
}

int main(int argc, char **argv)
{
    static char long_name[20000];
    memset(long_name, 'x', sizeof long_name - 1);
    const char *names[] = {
        "a\"]; evil [label=\"b", "\\N \\G \\n \\l C:\\path\\",        "<b>&amp; &#65; {a|b}</b>",
        "line\nbreak \033[31m",  "caf\xC3\xA9 \xFF\xC3 \xEF\xBF\xBF", long_name};
    weir_graph *graph;
    FILE *out = argc == 2 ? fopen(argv[1], "w") : NULL;
    int status = out ? weir_graph_create(&graph) : 1;
    if (status != 0)
        return 1;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        status |= weir_graph_add(graph, &(weir_node_spec){never_run, .name = names[i]}) < 0;
    status |= weir_graph_write(graph, out) | fclose(out);
    weir_graph_destroy(graph);
    return status != 0;
}
