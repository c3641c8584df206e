/* graph_shapes.c: graphs that are built once. Each node works on a run of indices of its own. */
#include "program/random.h"
#include "scale/scale.h"

#include "platform/compiler.h"

enum { MOST_TILES = 48, MOST_GRAPH_NODES = 1 << 15, FRAME_LAYERS = 10, STAGES = 3 };

struct run {
    int64_t begin, end;
};

static weir_graph *graph;
static struct random dice;
static struct graph_size size;
/* Of the stage in progress, in indices. Each stage follows the whole of the one before. */
static int64_t stage_start, stage_span, paths[MOST_GRAPH_NODES];
static int stage_first, node_count;

static int work_on_run(void *arg)
{
    const struct run *run = arg;
    work_on(run->begin, run->end);
    return 0;
}

/* Entries of `after` that are negative stand for nothing. */
static int add(int cost, const int *after, int after_count)
{
    static int listed[MOST_GRAPH_NODES];
    struct run run = {size.indices, size.indices + cost};
    weir_node_spec spec = {.fn = work_on_run, .arg = &run, .arg_size = sizeof run, .after = listed};
    int64_t start = 0;
    for (const int *earlier = after; earlier < after + after_count; earlier++) {
        if (*earlier >= 0)
            listed[spec.after_count++] = *earlier;
        if (*earlier >= stage_first)
            start = MAXIMUM(start, paths[*earlier]);
    }
    if (node_count == MOST_GRAPH_NODES || (!graph && weir_graph_create(&graph)) ||
        weir_graph_add(graph, &spec) < 0)
        fail("a node could not be added");
    size.indices = run.end;
    paths[node_count] = start + cost;
    stage_span = MAXIMUM(stage_span, start + cost);
    return node_count++;
}

static struct graph_size end_stage(void)
{
    size.least_time +=
        MAXIMUM((double)stage_span, (double)(size.indices - stage_start) / measured_cpus());
    stage_start = size.indices;
    stage_span = 0;
    stage_first = node_count;
    return size;
}

/* The kernels cost what their arithmetic does. The critical path is about 60% of a CPU's share. */
struct graph_size build_cholesky(void)
{
    static int writers[MOST_TILES][MOST_TILES];
    int tiles = 1;
    while (tiles < MOST_TILES && tiles * tiles < 14 * measured_cpus())
        tiles++;
    for (int k = 0; k < tiles; k++) {
        writers[k][k] = add(1, &writers[k][k], k > 0);
        for (int i = k + 1; i < tiles; i++)
            writers[i][k] = add(3, (int[]){writers[k][k], k ? writers[i][k] : -1}, 2);
        for (int i = k + 1; i < tiles; i++) {
            for (int j = k + 1; j <= i; j++) {
                int after[] = {writers[i][k], writers[j][k], k ? writers[i][j] : -1};
                writers[i][j] = add(i == j ? 3 : 6, after, 3);
            }
        }
    }
    return end_stage();
}

/* Layers of jobs that each follow two of the layer before. A chain that is added last takes 90% of
 * a CPU's share, so it must start at once. */
struct graph_size build_frame(void)
{
    int width = 5 * measured_cpus() / 2;
    for (int number = 0; number < FRAME_LAYERS * width; number++) {
        int layer_before = (number / width - 1) * width, after[2];
        for (int i = 0; i < 2; i++)
            after[i] = layer_before + random_between(&dice, 0, width - 1);
        (void)add(random_between(&dice, 1, 7), after, 2);
    }
    for (int link = 0, last = -1; link < 3 * FRAME_LAYERS; link++)
        last = add(3, &last, 1);
    return end_stage();
}

/* Each stage is one job, and then eight for each CPU. In the second, the idle lanes leave. */
struct graph_size build_staged_frame(void)
{
    static int wide[8 * MOST_CPUS];
    int width = 8 * measured_cpus();
    for (int stage = 0; stage < STAGES; stage++) {
        int narrow = add(stage == 1 ? 80 : 10, wide, stage ? width : 0);
        (void)end_stage();
        for (int i = 0; i < width; i++)
            wide[i] = add(random_between(&dice, 1, 7), &narrow, 1);
        (void)end_stage();
    }
    return size;
}

void run_built_graph(weir_pool *pool, int64_t indices)
{
    (void)indices;
    int status = weir_graph_run(graph, &(weir_graph_options){.pool = pool});
    if (status != 0)
        fail("weir failed: %s", weir_strerror(status));
}
