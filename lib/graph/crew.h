/* crew.h: the lanes of one run: which are busy, when another is called, and when the run is over.
 *
 * A lane is busy, or searching, or gone; the caller sleeps where a helper would go. Only a busy
 * lane changes a ready set. One that has run a step stays busy until it has seen every worker's set
 * empty. So once none is busy, and the caller's own set is empty, the run is over.
 *
 * No step is left waiting while a worker is free. A busy lane that leaves a step in a set looks for
 * a searcher, and with none it rouses the caller and recruits a helper. A lane stops counting as a
 * searcher before it looks at the sets for the last time. So one of the two sees the other, and a
 * searcher that finds a step takes over the duty to call. All of this is sequentially consistent.
 */
#ifndef GRAPH_CREW_H
#define GRAPH_CREW_H

#include "graph/graph.h"
#include "helpers/helper_set.h"
#include "workers/scheduler.h"

/* The three counts of a crew's word. The caller is never among the helpers. */
enum { CREW_COUNT_BITS = 21, CREW_MOST_HELPERS = 1 << (CREW_COUNT_BITS - 1) };
#define CREW_BUSY UINT64_C(1)
#define CREW_SEARCHER (CREW_BUSY << CREW_COUNT_BITS)
#define CREW_HELPER (CREW_SEARCHER << CREW_COUNT_BITS)

struct crew {
    const struct graph_plan *plan;
    int most_helpers;
    struct worker_run audience; /* the workers that were called at the start */
    struct scheduler *scheduler;
    ATOMIC(bool) may_spin; /* not once a node has waited, for it may need a searcher's thread */
    ATOMIC(bool) caller_sleeps;
    struct helper_set helper_set;
    OWN_CACHE_LINE ATOMIC(uint64_t) word;
};

/* One lane's part in a crew. */
struct crew_lane {
    struct crew *crew;
    struct helper *helper;
    int worker, home;
    int posted; /* steps that it has added to the sets since it last ran one */
    bool is_caller, has_recruited;
};

/* The caller starts out busy. */
void crew_init(struct crew *crew, const struct graph_plan *plan, int limit,
               struct scheduler *scheduler);
/* Makes a helper busy. False if the limit has been reached. */
bool crew_enter(struct crew *crew);
void crew_call_slowly(struct crew_lane *lane);
/* For a busy lane that has nothing to run. Returns a home that had a step, with the lane busy
 * again. NO_HOME when the lane should return: for the caller, when the run is over. */
int crew_idle(const struct crew_lane *lane);

/* For a busy lane that has touched a set, before it runs a step. */
static inline void crew_call(struct crew_lane *lane)
{
    struct crew *crew = lane->crew;
    if (atomic_get(&crew->caller_sleeps, SEQ_CST) ||
        (crew->most_helpers > 0 && !helper_set_is_recruiting(&crew->helper_set)))
        crew_call_slowly(lane);
}

/* The worker's home that follows this one, in a circle. */
static inline int plan_next_home(const struct graph_plan *plan, int home)
{
    return home == plan->worker_homes ? FIRST_WORKERS_HOME : home + 1;
}

#endif
