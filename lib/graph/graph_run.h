/* graph_run.h: one run of a graph, which lives on its caller's stack. */
#ifndef GRAPH_GRAPH_RUN_H
#define GRAPH_GRAPH_RUN_H

#include "graph/crew.h"
#include "loop/attempt.h"

enum { SOLO_IS_OVER = 1 << 30 };

struct graph_run {
    struct graph_node *nodes;
    struct attempt attempt;
    bool keeps_going, is_timed, starts_solo;
    ATOMIC(uint32_t) solo_count; /* the steps that the caller has ended, until it is marked */
    struct crew crew;
    struct visit visit;
};

/* graph_lane.c: a helper set's lane function, and the caller's, which releases the first steps. */
void graph_run_helper(struct helper *helper);
void graph_run_caller(struct graph_run *run, struct helper *caller, int worker);
/* For code that is waiting: the name of the innermost node that it is part of, or NULL. */
const char *graph_node_name_in(const struct context *context);

#endif
