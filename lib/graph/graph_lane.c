/* graph_lane.c: one lane of a run: it runs a step, releases the successors, and chooses the next.
 *
 * A step that fails, or is skipped, releases nothing. So whatever depends on it never becomes
 * ready, and a cancelled run ends as soon as the lanes have emptied the sets.
 *
 * A caller that expects no help starts solo: it runs the steps in order of rank, and only counts
 * them. A helper that comes after all, or a failure, ends that by marking the count. Whoever marks
 * it releases the steps that it had counted, and the caller releases the one that it was running.
 */
#include "graph/graph_run.h"

#include "base/trace.h"
#include "forkjoin/fork.h"
#include "wait/scope.h"
#include "workers/carry.h"

struct graph_lane {
    const struct graph_plan *plan;
    struct crew_lane in_crew;
    struct graph_run *run;
    ready_word *own_set;
    struct step *step; /* in progress */
    uint32_t siblings; /* steps that have ended, and that this one will report to its gate */
    bool has_news;     /* it has touched a set since it last thought of calling another lane */
    struct wait_hook hook;
};

/* Ranks on their way to one leaf of one set. */
struct posting {
    int home;
    uint32_t leaf;
    uint64_t bits;
};

static ALWAYS_INLINE int step_home(const struct graph_lane *lane, uint32_t rank)
{
    int home = atomic_get(&lane->plan->steps[rank].home, RELAXED);
    return home == NO_HOME ? lane->in_crew.home : home;
}

static void posting_send(struct graph_lane *lane, struct posting *posting)
{
    if (!posting->bits)
        return;
    ready_add(&lane->plan->shape, plan_set(lane->plan, posting->home), posting->leaf,
              posting->bits);
    posting->bits = 0;
    lane->has_news = true;
}

static ALWAYS_INLINE void posting_add(struct graph_lane *lane, struct posting *posting,
                                      uint32_t rank)
{
    int home = step_home(lane, rank);
    lane->in_crew.posted++;
    if (home != posting->home || rank / READY_FAN_OUT != posting->leaf) {
        ready_prefetch(&lane->plan->shape, plan_set(lane->plan, home), rank);
        posting_send(lane, posting);
    }
    *posting = (struct posting){home, rank / READY_FAN_OUT, posting->bits | ready_bit(rank)};
}

/* Reports that many predecessors, and returns whether they were the last. */
static ALWAYS_INLINE bool gate_pass(struct gate *gate, uint32_t count)
{
    /* Release and acquire: the last to pass sees what all the others did. */
    if (FAULT_POINT(gate, atomic_sub(&gate->left, count, FAULT_POINT(gate_order, ACQ_REL))) !=
        count)
        return false;
    atomic_set(&gate->left, gate->total, RELAXED);
    return true;
}

static ALWAYS_INLINE bool graph_lane_has_callers_step(const struct graph_lane *lane)
{
    return lane->in_crew.is_caller && ready_may_have_any(plan_set(lane->plan, CALLERS_HOME));
}

/* A step that the lane has just released goes before those of its own set that it outranks. At its
 * home it might have to wait for the end of a long one. */
static ALWAYS_INLINE bool graph_lane_prefers(struct graph_lane *lane, uint32_t rank)
{
    if (UNLIKELY(step_home(lane, rank) == CALLERS_HOME || graph_lane_has_callers_step(lane)))
        return false;
    if (!ready_may_have_any(lane->own_set))
        return true;
    lane->has_news = true;
    return rank < ready_first(&lane->plan->shape, lane->own_set);
}

/* Fetches the gate that the arc will count down, and the step whose home it may then need. */
static ALWAYS_INLINE void arc_prefetch(const struct graph_plan *plan, const struct arc *arc)
{
    if (arc->gate != NO_GATE)
        PREFETCH_TO_WRITE(&plan->gates[arc->gate]);
    PREFETCH(&plan->steps[arc->rank]);
}

static ALWAYS_INLINE void step_prefetch_arcs(const struct graph_plan *plan, const struct step *step)
{
    for (uint32_t i = 0; i < MINIMUM(step->arc_count, BLOCK_PREFETCH_DISTANCE); i++)
        arc_prefetch(plan, &plan->arcs[step->first_arc + i]);
}

/* Posts the successors that have become ready, but returns one that the lane should run at once. */
static ALWAYS_INLINE uint32_t graph_lane_release(struct graph_lane *lane, const struct step *step)
{
    const struct arc *arc = &lane->plan->arcs[step->first_arc], *end = arc + step->arc_count;
    uint32_t kept = NO_RANK, count = lane->siblings + 1;
    struct posting posting = {0};
    lane->siblings = 0;
    /* Other lanes may have taken the gates back while the step ran. */
    step_prefetch_arcs(lane->plan, step);
    for (; arc < end; arc++) {
        if (end - arc > BLOCK_PREFETCH_DISTANCE)
            arc_prefetch(lane->plan, arc + BLOCK_PREFETCH_DISTANCE);
        if (arc->gate != NO_GATE && !gate_pass(&lane->plan->gates[arc->gate], count))
            continue;
        if (kept == NO_RANK)
            kept = arc->rank;
        else
            posting_add(lane, &posting, arc->rank);
    }
    /* The caller must see a step of its own before it chooses. */
    if (posting.bits && posting.home == CALLERS_HOME)
        posting_send(lane, &posting);
    if (kept != NO_RANK && !graph_lane_prefers(lane, kept)) {
        posting_add(lane, &posting, kept);
        kept = NO_RANK;
    }
    if (posting.bits)
        posting_send(lane, &posting);
    return kept;
}

/* The gate of a step's only successor, or NO_GATE. */
static ALWAYS_INLINE uint32_t step_sole_gate(const struct graph_lane *lane, const struct step *step)
{
    return step->arc_count == 1 ? lane->plan->arcs[step->first_arc].gate : NO_GATE;
}

/* If the lane's next step leads to the same gate, that cannot open before it ends either. So the
 * lane reports both together, and the lanes of a wide fan do not fight for the gate's cache line.
 */
static ALWAYS_INLINE uint32_t graph_lane_take_sibling(struct graph_lane *lane,
                                                      const struct step *step)
{
    uint32_t gate = step_sole_gate(lane, step);
    if (gate == NO_GATE || !ready_may_have_any(lane->own_set) || graph_lane_has_callers_step(lane))
        return NO_RANK;
    lane->has_news = true;
    uint32_t rank = ready_first(&lane->plan->shape, lane->own_set);
    if (rank == NO_RANK || step_sole_gate(lane, &lane->plan->steps[rank]) != gate ||
        !ready_take(&lane->plan->shape, lane->own_set, rank))
        return NO_RANK;
    lane->siblings++;
    return rank;
}

/* Takes the best step of all the workers' sets. Thieves that come together all want that one, so a
 * loser settles for any. NO_RANK once it has seen every set empty. */
static uint32_t graph_lane_steal(struct graph_lane *lane)
{
    const struct graph_plan *plan = lane->plan;
    uint32_t best = NO_RANK;
    ready_word *victim = NULL;
    for (int home = FIRST_WORKERS_HOME; home <= plan->worker_homes; home++)
        PREFETCH(plan_set(plan, home));
    for (int home = FIRST_WORKERS_HOME; home <= plan->worker_homes; home++) {
        uint32_t rank = ready_first(&plan->shape, plan_set(plan, home));
        victim = rank < best ? plan_set(plan, home) : victim;
        best = MINIMUM(best, rank);
    }
    if (!victim || ready_take(&plan->shape, victim, best))
        return best;
    int home = lane->in_crew.home;
    do
        best = ready_take_first(&plan->shape, plan_set(plan, home));
    while (best == NO_RANK && (home = plan_next_home(plan, home)) != lane->in_crew.home);
    return best;
}

/* The caller's own steps come first, since no other lane can run them. */
static uint32_t graph_lane_take(struct graph_lane *lane)
{
    const struct graph_plan *plan = lane->plan;
    uint32_t rank = NO_RANK;
    if (graph_lane_has_callers_step(lane))
        rank = ready_take_first(&plan->shape, plan_set(plan, CALLERS_HOME));
    if (rank == NO_RANK)
        rank = ready_take_first(&plan->shape, lane->own_set);
    return rank != NO_RANK ? rank : graph_lane_steal(lane);
}

/* NO_RANK when the lane should return. */
static uint32_t graph_lane_find(struct graph_lane *lane)
{
    lane->has_news = true;
    uint32_t rank = graph_lane_take(lane);
    for (int home; rank == NO_RANK && (home = crew_idle(&lane->in_crew)) != NO_HOME;)
        rank = ready_take_first(&lane->plan->shape, plan_set(lane->plan, home));
    return rank;
}

/* The node's record is touched only afterwards, or fetching it would count as the node's time. */
static NOINLINE int step_call_watched(struct graph_run *run, const struct step *step)
{
    struct graph_node *node = &run->nodes[step->number];
    weir_time start = clock_now();
    int status = trace_is_on() ? span_call(EVENT_NODE, node->name, step->fn, step->arg)
                               : step->fn(step->arg);
    FORBID_UNWINDING();
    if (run->is_timed && status == 0) {
        weir_time time = clock_now() - start;
        bool is_settled = node->timings == TIMINGS_TO_SETTLE;
        node->time = is_settled ? node->time + (time - node->time) / 4 : time;
        node->timings += !is_settled;
    }
    return status;
}

/* Makes the lane the step's home, and fetches what it will write when the step ends. */
static ALWAYS_INLINE void graph_lane_adopt(struct graph_lane *lane, struct step *step)
{
    int home = atomic_get(&step->home, RELAXED);
    if (UNLIKELY(home != lane->in_crew.home) && FAULT_POINT(stays_on_caller, home != CALLERS_HOME))
        atomic_set(&step->home, (uint16_t)lane->in_crew.home, RELAXED);
    if (!lane->siblings)
        step_prefetch_arcs(lane->plan, step);
}

/* Returns whether the step has run, and succeeded. */
static ALWAYS_INLINE bool graph_lane_call(struct graph_lane *lane, struct step *step,
                                          bool is_watched)
{
    struct graph_run *run = lane->run;
    lane->step = step;
    int status = UNLIKELY(scope_verdict(run->attempt.scope)) ? -ECANCELED
                 : UNLIKELY(is_watched)                      ? step_call_watched(run, step)
                                                             : step->fn(step->arg);
    FORBID_UNWINDING();
    lane->step = NULL;
    if (UNLIKELY(status))
        attempt_fail(&run->attempt, status, run->keeps_going);
    return status == 0;
}

/* Returns the step to run next, or NO_RANK if the lane must find one. */
static ALWAYS_INLINE uint32_t graph_lane_run_step(struct graph_lane *lane, struct step *step,
                                                  bool is_watched)
{
    if (lane->has_news)
        crew_call(&lane->in_crew);
    lane->has_news = false;
    lane->in_crew.posted = 0;
    graph_lane_adopt(lane, step);
    if (UNLIKELY(!graph_lane_call(lane, step, is_watched))) {
        FAULT_POINT(drop_siblings, lane->siblings = 0);
        return NO_RANK;
    }
    uint32_t sibling = graph_lane_take_sibling(lane, step);
    return sibling != NO_RANK ? sibling : graph_lane_release(lane, step);
}

/* Releases a step that ended during the solo. Those up to `begun` need no posting. */
static void graph_lane_catch_up(struct graph_lane *lane, const struct step *step, uint32_t begun)
{
    const struct arc *arc = &lane->plan->arcs[step->first_arc], *end = arc + step->arc_count;
    struct posting posting = {0};
    for (; arc < end; arc++) {
        if ((arc->gate == NO_GATE || gate_pass(&lane->plan->gates[arc->gate], 1)) &&
            FAULT_POINT(solo_rank, arc->rank) > begun)
            posting_add(lane, &posting, arc->rank);
    }
    posting_send(lane, &posting);
}

/* Ends the solo, if there is one. False if it has run every step. */
static NOINLINE bool graph_lane_end_solo(struct graph_lane *lane)
{
    const struct graph_plan *plan = lane->plan;
    /* Acquire: pairs with graph_lane_run_solo(). */
    uint32_t ended =
        atomic_or(&lane->run->solo_count, SOLO_IS_OVER, FAULT_POINT(solo_end, ACQUIRE));
    if (ended < plan->step_count) {
        graph_lane_catch_up(lane, &plan->steps[plan->step_count], ended);
        for (uint32_t rank = 0; rank < ended; rank++)
            graph_lane_catch_up(lane, &plan->steps[rank], ended);
    }
    return ended != plan->step_count;
}

/* Whether the step of that rank and the next are links of a chain. No other lane could release the
 * second, or needs to hear of the first. */
static ALWAYS_INLINE bool step_leads_only_to_next(const struct graph_plan *plan, uint32_t rank)
{
    const struct step *step = &plan->steps[rank];
    const struct arc *arc = &plan->arcs[step->first_arc];
    return step->arc_count == 1 && arc->rank == rank + 1 &&
           FAULT_POINT(chain_link, arc->gate == NO_GATE);
}

/* True if it has run every step. If not, `*next` is a step to run, or NO_RANK. */
static bool graph_lane_run_solo(struct graph_lane *lane, bool is_watched, uint32_t *next)
{
    for (uint32_t rank = 0, counted = 0, count = lane->plan->step_count; rank < count; rank++) {
        struct step *step = &lane->plan->steps[rank];
        if (UNLIKELY(!graph_lane_call(lane, step, is_watched)))
            return !graph_lane_end_solo(lane);
        if (UNLIKELY((rank + 1) % STEPS_TO_POSTPONE == 0))
            helper_set_postpone(lane->in_crew.helper);
        if (step_leads_only_to_next(lane->plan, rank))
            continue;
        /* Release and acquire: pairs with graph_lane_end_solo(), whose lane is busy by then. */
        if (UNLIKELY(atomic_add(&lane->run->solo_count, rank + 1 - counted, ACQ_REL) &
                     FAULT_POINT(solo_over, SOLO_IS_OVER))) {
            *next = graph_lane_release(lane, step);
            return false;
        }
        counted = rank + 1;
    }
    return true;
}

static void graph_lane_work(struct graph_lane *lane)
{
    const struct graph_plan *plan = lane->plan;
    bool is_watched = lane->run->is_timed || trace_is_on(), is_caller = lane->in_crew.is_caller;
    uint32_t rank = NO_RANK;
    if (lane->run->starts_solo &&
        (is_caller ? graph_lane_run_solo(lane, is_watched, &rank) : !graph_lane_end_solo(lane)))
        return;
    if (!lane->run->starts_solo && is_caller)
        rank = graph_lane_release(lane, &plan->steps[plan->step_count]);
    while (rank != NO_RANK || (rank = graph_lane_find(lane)) != NO_RANK)
        rank = graph_lane_run_step(lane, &plan->steps[rank], is_watched);
}

/* A node that waits frees a worker, which the offer must then be able to reach. */
static void graph_lane_before_wait(const struct wait_hook *hook, const struct context *context,
                                   const struct waiter *waiter)
{
    (void)context, (void)waiter;
    struct crew *crew = CONTAINER_OF(hook, struct graph_lane, hook)->in_crew.crew;
    atomic_set(&crew->may_spin, false, RELAXED);
    if (crew->most_helpers > 0)
        helper_set_hurry(&crew->helper_set);
}

const char *graph_node_name_in(const struct context *context)
{
    for (const struct wait_hook *hook = context->wait_hooks; hook; hook = hook->outer) {
        const struct graph_lane *lane = hook->before == graph_lane_before_wait
                                            ? CONTAINER_OF(hook, struct graph_lane, hook)
                                            : NULL;
        if (lane && lane->step)
            return lane->run->nodes[lane->step->number].name;
    }
    return NULL;
}

static void graph_lane_serve(struct graph_run *run, struct helper *helper, int worker,
                             bool is_caller)
{
    const struct graph_plan *plan = run->crew.plan;
    int home = FIRST_WORKERS_HOME + worker % plan->worker_homes;
    struct context context;
    context_inherit(&context, context_current());
    struct graph_lane lane = {.plan = plan,
                              .in_crew = {&run->crew, helper, worker, home, .is_caller = is_caller},
                              .run = run,
                              .own_set = plan_set(plan, home),
                              .hook = {graph_lane_before_wait, NULL, context.wait_hooks}};
    context.wait_hooks = &lane.hook;
    struct context *outer = context_enter(&context);
    graph_lane_work(&lane);
    context_enter(outer);
}

void graph_run_helper(struct helper *helper)
{
    struct graph_run *run = CONTAINER_OF(helper->set, struct graph_run, crew.helper_set);
    if (crew_enter(&run->crew))
        graph_lane_serve(run, helper, scheduler_audience(run->crew.scheduler, 1).first, false);
}

void graph_run_caller(struct graph_run *run, struct helper *caller, int worker)
{
    graph_lane_serve(run, caller, worker, true);
}
