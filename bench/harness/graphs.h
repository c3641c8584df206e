/* graphs.h: the workloads of tasks with dependencies.
 *
 * A workload lists its steps in a valid serial order, each with the tiles that it reads and the one
 * that it writes. A runtime that takes explicit edges needs only those from each tile's last
 * writer: in these graphs, they already keep every writer behind the earlier readers. The time
 * counts the making of the graph and its run, but not its destruction. */
#ifndef BENCH_GRAPHS_H
#define BENCH_GRAPHS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { STEP_MOST_READS = 3 };

struct step {
    void (*run)(const struct step *step);
    int written, read[STEP_MOST_READS]; /* tile numbers */
    int read_count;
    bool updates; /* it needs the written tile's old contents too */
};

extern struct tiles {
    char *memory;
    size_t stride, count;
} tiles;

static inline char *tile_at(int number)
{
    return tiles.memory + (size_t)number * tiles.stride;
}

typedef void step_sink(const struct step *step);
typedef void graph_fn(step_sink *submit);

void run_step_at_once(const struct step *step);

struct graph_runtime {
    int workers;
    /* Calls `graph` once, and returns when all its steps have run. */
    void (*run)(graph_fn *graph);
    void (*destroy)(void); /* what is left of the last run; may be NULL */
};

/* cholesky_16 to cholesky_128, sparse_lu, wavefront, metg and graph_stream. */
void offer_graphs(const struct graph_runtime *runtime);

/* ---- For the workloads themselves ---- */

/* Replaces the tiles with zeroed ones. */
void tiles_allocate(size_t count, size_t size);
/* Runs the graph once, and returns the nanoseconds that it took. */
double time_graph(const struct graph_runtime *runtime, graph_fn *graph);
void offer_factorisations(const struct graph_runtime *runtime);

#ifdef __cplusplus
}
#endif

#endif
