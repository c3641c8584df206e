/* graph.h: a graph as it was built, and the plan by which it runs.
 *
 * The plan ranks the nodes by the longest path from each to the graph's end, and lays them out in
 * that order as steps. A step that is ready waits in the ready set of its home, which is the worker
 * that ran it last. The plan guides speed alone: any lane may take from any worker's set. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "graph/ready_set.h"
#include "pending/group_state.h"

#define NO_NODE UINT32_MAX
#define NO_GATE UINT32_MAX

/* A home is a ready set. Only the caller takes from the first, and the rest are the workers'. */
enum { CALLERS_HOME = 0, FIRST_WORKERS_HOME = 1, NO_HOME = UINT16_MAX };

struct graph_node {
    weir_fn *fn;
    void *arg;
    const char *name; /* or NULL */
    void *storage;    /* for its copies and its uses, or NULL */
    weir_time time;   /* smoothed over the runs that were timed */
    uint32_t first_predecessor, predecessor_count;
    uint32_t successor_count, newest_successor;
    uint8_t timings; /* how many it has had, up to TIMINGS_TO_SETTLE */
    uint16_t home;   /* as of the last plan */
};

struct step {
    weir_fn *fn;
    void *arg;
    uint32_t first_arc, arc_count; /* in rising order of rank */
    uint32_t number;               /* of its node */
    ATOMIC(uint16_t) home;
};

/* Leads from a step to a successor. One that has no other predecessor has no gate. */
struct arc {
    uint32_t rank, gate;
};

/* Counts a step's predecessors. Whoever opens it winds it up for the next run. */
struct gate {
    __attribute__((aligned(CACHE_LINE))) ATOMIC(uint32_t) left;
    uint32_t total;
};

struct ranking {
    weir_time path;
    uint32_t number;
};

struct graph_plan {
    struct step *steps; /* one more than the nodes: the last leads to those with no predecessor */
    struct arc *arcs;
    struct gate *gates;
    ready_word *sets;
    struct ready_shape shape;
    uint32_t step_count;
    int worker_homes;

    uint32_t gate_count;
    struct ranking *rankings; /* twice as many as the nodes, for sorting */
    weir_time work;           /* the time of all nodes */
    float breadth;            /* how many times longer that is than the longest path */
    bool is_measured;         /* else each node counts the same */
    bool is_current;          /* no run has been timed since */
};

struct weir_graph {
    struct graph_plan plan;
    struct graph_node *nodes;

    OWN_CACHE_LINE ATOMIC(bool) is_in_use; /* by an add, a run or a writing */
    struct lock adding_lock;
    uint16_t generation;
    uint32_t node_count, predecessor_count;
    int dependency_count; /* entries in all `after` and `uses`; each makes at most two edges */
    size_t node_room, predecessor_room;
    uint32_t *predecessors;
    struct use_table uses;

    int runs_timed;         /* since a node was added, up to TIMINGS_TO_SETTLE */
    weir_time untimed_time; /* spent in runs since the last that was timed */
};

static inline ready_word *plan_set(const struct graph_plan *plan, int home)
{
    return plan->sets + (size_t)home * plan->shape.words;
}

static inline const uint32_t *graph_predecessors(const weir_graph *graph,
                                                 const struct graph_node *node)
{
    return &graph->predecessors[node->first_predecessor];
}

/* graph.c: keeps the graph for one run, or one writing. Returns 0, or why it cannot be had. */
int graph_acquire(weir_graph *graph);
void graph_release(weir_graph *graph);

/* graph_plan.c */
/* Brings the plan up to date, for a pool of that size. It allocates only if the graph or the pool
 * has grown. Returns 0 or -ENOMEM. */
int graph_plan(weir_graph *graph, int workers);
/* After a run that left some nodes out. */
void plan_wind_gates(struct graph_plan *plan);
void plan_destroy(struct graph_plan *plan);
/* Gives each node, by number, the longest path from its start to the end, and returns the longest.
 */
weir_time graph_measure_paths(const weir_graph *graph, struct ranking *rankings,
                              weir_time (*weight)(const struct graph_node *node));

#endif
