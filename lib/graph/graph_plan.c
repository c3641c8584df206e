/* graph_plan.c: ranks a graph's nodes, and lays them out as steps. */
#include "graph/graph.h"

#include "platform/memory.h"

#include <limits.h>

enum { DIGITS = 1 << CHAR_BIT };

weir_time graph_measure_paths(const weir_graph *graph, struct ranking *rankings,
                              weir_time (*weight)(const struct graph_node *node))
{
    weir_time longest = 0;
    for (uint32_t number = 0; number < graph->node_count; number++)
        rankings[number] = (struct ranking){0, number};
    /* A node's successors were all added after it. */
    for (uint32_t number = graph->node_count; number-- > 0;) {
        const struct graph_node *node = &graph->nodes[number];
        weir_time path = rankings[number].path += weight(node);
        longest = MAXIMUM(longest, path);
        for (uint32_t i = 0; i < node->predecessor_count; i++) {
            struct ranking *earlier = &rankings[graph_predecessors(graph, node)[i]];
            earlier->path = MAXIMUM(earlier->path, path);
        }
    }
    return longest;
}

static weir_time graph_node_weight(const struct graph_node *node)
{
    return node->time / TINY_NODE_TIME + 1;
}

/* A stable radix sort by bytes, the longest path first. Unlike qsort, it allocates nothing. Returns
 * whichever of the two arrays has the outcome. */
static struct ranking *rankings_sort(struct ranking *from, struct ranking *to, uint32_t count,
                                     weir_time longest)
{
    for (int shift = 0; shift < 64 && longest >> shift; shift += CHAR_BIT) {
        uint32_t starts[DIGITS] = {0};
        for (uint32_t i = 0; i < count; i++)
            starts[(from[i].path >> shift) % DIGITS]++;
        for (uint32_t digit = 0, end = count; digit < DIGITS; digit++)
            starts[digit] = end -= starts[digit];
        for (uint32_t i = 0; i < count; i++)
            to[starts[(from[i].path >> shift) % DIGITS]++] = from[i];
        struct ranking *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

/* Makes each step, with room for its arcs. `ranks` is left with each node's rank, by number. */
static void plan_place_steps(weir_graph *graph, const struct ranking *order, struct ranking *ranks)
{
    struct graph_plan *plan = &graph->plan;
    uint32_t arcs = 0;
    plan->work = 0;
    for (uint32_t rank = 0; rank < plan->step_count; rank++) {
        uint32_t number = order[rank].number;
        const struct graph_node *node = &graph->nodes[number];
        plan->steps[rank] = (struct step){node->fn, node->arg, arcs, 0, number, node->home};
        ranks[number].number = rank;
        arcs += node->successor_count;
        plan->work += node->time;
    }
    plan->steps[plan->step_count] = (struct step){.first_arc = arcs};
}

static void plan_add_arc(struct graph_plan *plan, uint32_t from, struct arc arc)
{
    struct step *step = &plan->steps[from];
    plan->arcs[step->first_arc + step->arc_count++] = arc;
}

static void plan_link_steps(weir_graph *graph, const struct ranking *ranks)
{
    struct graph_plan *plan = &graph->plan;
    uint32_t gates = 0;
    for (uint32_t rank = 0; rank < plan->step_count; rank++) {
        const struct graph_node *node = &graph->nodes[plan->steps[rank].number];
        struct arc arc = {rank, node->predecessor_count > 1 ? gates++ : NO_GATE};
        if (arc.gate != NO_GATE)
            plan->gates[arc.gate].total = node->predecessor_count;
        if (node->predecessor_count == 0)
            plan_add_arc(plan, plan->step_count, arc);
        for (uint32_t i = 0; i < node->predecessor_count; i++)
            plan_add_arc(plan, ranks[graph_predecessors(graph, node)[i]].number, arc);
    }
    plan_wind_gates(plan);
}

void plan_wind_gates(struct graph_plan *plan)
{
    for (struct gate *gate = plan->gates; gate < plan->gates + plan->gate_count; gate++)
        atomic_set(&gate->left, gate->total, RELAXED);
}

static void plan_rank(weir_graph *graph)
{
    struct graph_plan *plan = &graph->plan;
    struct ranking *first = plan->rankings, *second = first + plan->step_count;
    weir_time longest = graph_measure_paths(graph, first, graph_node_weight);
    struct ranking *order = rankings_sort(first, second, plan->step_count, longest);
    struct ranking *ranks = order == first ? second : first;
    plan_place_steps(graph, order, ranks);
    plan_link_steps(graph, ranks);
    weir_time weight = 0;
    for (uint32_t number = 0; number < plan->step_count; number++)
        weight += graph_node_weight(&graph->nodes[number]);
    plan->breadth = (float)weight / (float)longest;
    plan->is_measured = graph->runs_timed > 0;
    plan->is_current = true;
}

/* NULL if the size is beyond any memory. */
static void *plan_allocate_array(size_t count, size_t size)
{
    return count < PTRDIFF_MAX / size ? allocate_aligned(MAXIMUM(count, 1U) * size) : NULL;
}

/* If memory is short, the plan stays as it is. */
static int plan_enlarge(weir_graph *graph, int worker_homes)
{
    uint32_t count = graph->node_count, roots = 0;
    struct graph_plan plan = {
        .shape = ready_shape_for(count), .step_count = count, .worker_homes = worker_homes};
    for (const struct graph_node *node = graph->nodes; node < graph->nodes + count; node++) {
        roots += node->predecessor_count == 0;
        plan.gate_count += node->predecessor_count > 1;
    }
    size_t words = (size_t)(FIRST_WORKERS_HOME + worker_homes) * plan.shape.words;
    plan.steps = plan_allocate_array(count + 1, sizeof *plan.steps);
    plan.arcs = plan_allocate_array(graph->predecessor_count + roots, sizeof *plan.arcs);
    plan.gates = plan_allocate_array(plan.gate_count, sizeof *plan.gates);
    plan.rankings = plan_allocate_array(2 * (size_t)count, sizeof *plan.rankings);
    plan.sets = allocate_lines(words * sizeof *plan.sets);
    bool has_all = plan.steps && plan.arcs && plan.gates && plan.rankings && plan.sets;
    plan_destroy(has_all ? &graph->plan : &plan);
    if (has_all)
        graph->plan = plan;
    return has_all ? 0 : -ENOMEM;
}

int graph_plan(weir_graph *graph, int workers)
{
    struct graph_plan *plan = &graph->plan;
    int worker_homes = MAXIMUM(MINIMUM(workers, MOST_WORKER_HOMES), plan->worker_homes);
    bool has_grown = plan->step_count < graph->node_count || plan->worker_homes < worker_homes;
    if (LIKELY(plan->is_current && !has_grown))
        return 0;
    for (uint32_t rank = 0; rank < plan->step_count; rank++)
        graph->nodes[plan->steps[rank].number].home = atomic_get(&plan->steps[rank].home, RELAXED);
    int status = has_grown ? plan_enlarge(graph, worker_homes) : 0;
    if (status == 0)
        plan_rank(graph);
    return status;
}

void plan_destroy(struct graph_plan *plan)
{
    free(plan->steps);
    free(plan->arcs);
    free(plan->gates);
    free(plan->rankings);
    free((void *)plan->sets);
}
