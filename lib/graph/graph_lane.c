/* graph_lane.c: one lane of a run: it runs a step, releases the successors, and chooses the next.
 *
 * A step that fails, or is skipped, releases nothing. So whatever depends on it never becomes
 * ready, and a cancelled run ends as soon as the lanes have emptied the sets. */
#include "graph/graph_run.h"

#include "base/trace.h"
#include "forkjoin/fork.h"
#include "wait/scope.h"
#include "workers/carry.h"

enum { GATES_PREFETCHED = 4 };

struct graph_lane {
    struct graph_plan plan; /* a copy, which is one load nearer */
    struct hand hand;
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
    int home = atomic_get(&lane->plan.steps[rank].home, RELAXED);
    return home == NO_HOME ? lane->hand.home : home;
}

static void posting_send(struct graph_lane *lane, struct posting *posting)
{
    if (!posting->bits)
        return;
    ready_add(&lane->plan.shape, plan_set(&lane->plan, posting->home), posting->leaf,
              posting->bits);
    posting->bits = 0;
    lane->has_news = true;
}

static ALWAYS_INLINE void posting_add(struct graph_lane *lane, struct posting *posting,
                                      uint32_t rank)
{
    int home = step_home(lane, rank);
    if (home != posting->home || rank / READY_FAN_OUT != posting->leaf)
        posting_send(lane, posting);
    *posting = (struct posting){home, rank / READY_FAN_OUT, posting->bits | ready_bit(rank)};
}

/* Reports that many predecessors, and returns whether they were the last. */
static ALWAYS_INLINE bool gate_pass(struct gate *gate, uint32_t count)
{
    /* Release and acquire: the last to pass sees what all the others did. */
    if (atomic_sub(&gate->left, count, ACQ_REL) != count)
        return false;
    atomic_set(&gate->left, gate->total, RELAXED);
    return true;
}

static ALWAYS_INLINE bool graph_lane_has_errand(const struct graph_lane *lane)
{
    return lane->hand.is_caller && ready_may_have_any(plan_set(&lane->plan, CALLERS_HOME));
}

/* A step that is at home here goes by its rank. Another's is run only for want of any. */
static ALWAYS_INLINE bool graph_lane_prefers(struct graph_lane *lane, uint32_t rank)
{
    int home = step_home(lane, rank);
    if (UNLIKELY(home == CALLERS_HOME || graph_lane_has_errand(lane)))
        return false;
    if (!ready_may_have_any(lane->own_set))
        return true;
    lane->has_news = true;
    return home == lane->hand.home && rank < ready_first(&lane->plan.shape, lane->own_set);
}

/* Posts the successors that have become ready, but returns one that the lane should run at once. */
static ALWAYS_INLINE uint32_t graph_lane_release(struct graph_lane *lane, const struct step *step)
{
    const struct arc *arc = &lane->plan.arcs[step->first_arc], *end = arc + step->arc_count;
    uint32_t kept = NO_RANK, count = lane->siblings + 1;
    struct posting posting = {0};
    lane->siblings = 0;
    for (; arc < end; arc++) {
        if (arc->gate != NO_GATE && !gate_pass(&lane->plan.gates[arc->gate], count))
            continue;
        bool keeps = kept == NO_RANK || (step_home(lane, kept) != lane->hand.home &&
                                         step_home(lane, arc->rank) == lane->hand.home);
        uint32_t posted = keeps ? kept : arc->rank;
        kept = keeps ? arc->rank : kept;
        if (posted != NO_RANK)
            posting_add(lane, &posting, posted);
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
    return step->arc_count == 1 ? lane->plan.arcs[step->first_arc].gate : NO_GATE;
}

/* If the lane's next step leads to the same gate, that cannot open before it ends either. So the
 * lane reports both together, and the lanes of a wide fan do not fight for the gate's cache line.
 */
static ALWAYS_INLINE uint32_t graph_lane_take_sibling(struct graph_lane *lane,
                                                      const struct step *step)
{
    uint32_t gate = step_sole_gate(lane, step);
    if (gate == NO_GATE || !ready_may_have_any(lane->own_set) || graph_lane_has_errand(lane))
        return NO_RANK;
    lane->has_news = true;
    uint32_t rank = ready_first(&lane->plan.shape, lane->own_set);
    if (rank == NO_RANK || step_sole_gate(lane, &lane->plan.steps[rank]) != gate ||
        !ready_take(&lane->plan.shape, lane->own_set, rank))
        return NO_RANK;
    lane->siblings++;
    return rank;
}

/* The caller's own steps come first, since no other lane can run them. */
static uint32_t graph_lane_take(struct graph_lane *lane)
{
    const struct graph_plan *plan = &lane->plan;
    uint32_t rank = NO_RANK;
    if (graph_lane_has_errand(lane))
        rank = ready_take_first(&plan->shape, plan_set(plan, CALLERS_HOME));
    for (int home = lane->hand.home, looks = plan->worker_homes; rank == NO_RANK && looks > 0;
         home = plan_next_home(plan, home), looks--)
        rank = ready_take_first(&plan->shape, plan_set(plan, home));
    return rank;
}

/* NO_RANK when the lane should return. */
static uint32_t graph_lane_find(struct graph_lane *lane)
{
    uint32_t rank;
    lane->has_news = true;
    do
        rank = graph_lane_take(lane);
    while (rank == NO_RANK && crew_idle(&lane->hand));
    return rank;
}

static COLD void graph_run_note(struct graph_run *run, int status)
{
    int none = 0;
    if (status == -ECANCELED && scope_verdict(run->scope))
        atomic_set(&run->is_cut_short, true, RELAXED);
    else if (atomic_cas(&run->failure, &none, status, RELAXED) && !run->keeps_going)
        scope_cancel(run->scope);
}

static NOINLINE int graph_node_call_watched(struct graph_run *run, struct graph_node *node)
{
    weir_time start = clock_now();
    int status = trace_is_on() ? span_call(EVENT_NODE, node->name, node->fn, node->arg)
                               : node->fn(node->arg);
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
    if (UNLIKELY(home != lane->hand.home) && home != CALLERS_HOME)
        atomic_set(&step->home, (uint16_t)lane->hand.home, RELAXED);
    const struct arc *arcs = &lane->plan.arcs[step->first_arc];
    for (uint32_t i = 0; !lane->siblings && i < MINIMUM(step->arc_count, GATES_PREFETCHED); i++) {
        if (arcs[i].gate != NO_GATE)
            PREFETCH_TO_WRITE(&lane->plan.gates[arcs[i].gate]);
    }
    lane->step = step;
}

/* Returns the step to run next, or NO_RANK if the lane must find one. */
static ALWAYS_INLINE uint32_t graph_lane_run_step(struct graph_lane *lane, struct step *step,
                                                  bool is_watched)
{
    struct graph_run *run = lane->run;
    if (lane->has_news)
        crew_call(&lane->hand);
    lane->has_news = false;
    graph_lane_adopt(lane, step);
    int status = UNLIKELY(scope_verdict(run->scope)) ? -ECANCELED
                 : UNLIKELY(is_watched) ? graph_node_call_watched(run, &run->nodes[step->number])
                                        : step->fn(step->arg);
    FORBID_UNWINDING();
    if (UNLIKELY(status)) {
        graph_run_note(run, status);
        lane->siblings = 0;
        return NO_RANK;
    }
    uint32_t sibling = graph_lane_take_sibling(lane, step);
    return sibling != NO_RANK ? sibling : graph_lane_release(lane, step);
}

/* A node that waits frees a worker, which the offer must then be able to reach. */
static void graph_lane_before_wait(const struct wait_hook *hook, const struct context *context,
                                   const struct waiter *waiter)
{
    (void)context, (void)waiter;
    struct crew *crew = CONTAINER_OF(hook, struct graph_lane, hook)->hand.crew;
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
    struct graph_lane lane = {.plan = *plan,
                              .hand = {&run->crew, helper, home, is_caller, false},
                              .run = run,
                              .own_set = plan_set(plan, home),
                              .hook = {graph_lane_before_wait, NULL, context.wait_hooks}};
    context.wait_hooks = &lane.hook;
    struct context *outer = context_enter(&context);
    bool is_watched = run->is_timed || trace_is_on();
    uint32_t rank = is_caller ? graph_lane_release(&lane, &plan->steps[plan->step_count]) : NO_RANK;
    for (;;) {
        lane.step = NULL;
        if (rank == NO_RANK && (rank = graph_lane_find(&lane)) == NO_RANK)
            break;
        rank = graph_lane_run_step(&lane, &lane.plan.steps[rank], is_watched);
    }
    context_enter(outer);
}

void graph_run_helper(struct helper *helper)
{
    struct graph_run *run = CONTAINER_OF(helper->set, struct graph_run, crew.helper_set);
    if (crew_enter(&run->crew))
        graph_lane_serve(run, helper, scheduler_audience(run->scheduler, 1).first, false);
}

void graph_run_caller(struct graph_run *run, struct helper *caller, int worker)
{
    graph_lane_serve(run, caller, worker, true);
}
