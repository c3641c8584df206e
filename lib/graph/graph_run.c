/* graph_run.c: weir_graph_run: how many workers it calls, which runs are timed, and the outcome. */
#include "graph/graph_run.h"

#include "base/room.h"
#include "loop/loop_plan.h"
#include "wait/token.h"
#include "workers/carry.h"

/* How many lanes to call at once. Any that this leaves out can still be recruited. */
static int graph_wanted_lanes(const struct graph_plan *plan, int most)
{
    /* Twice the mean breadth covers most peaks, and a chain still gets one. */
    float lanes = 2 * plan->breadth;
    if (plan->is_measured && plan->work < (weir_time)plan->step_count * TINY_NODE_TIME)
        return 1;
    /* A lane must repay both its coming and its leaving. */
    if (plan->is_measured)
        lanes = MINIMUM(lanes, (float)plan->work / (2 * LEAST_SHARE_TIME));
    return plan->breadth > 1 && lanes >= 2 ? (int)MINIMUM(lanes, (float)most) : 1;
}

/* Returns the caller's worker, or the one whose CPU it is on. */
static int graph_call_helpers(struct graph_run *run, struct helper *caller)
{
    struct crew *crew = &run->crew;
    struct scheduler *scheduler = crew->scheduler;
    int cpus = MINIMUM(scheduler_active(scheduler), scheduler->cpus);
    int wanted = graph_wanted_lanes(crew->plan, MINIMUM(cpus, crew->most_helpers + 1));
    struct worker_run audience = scheduler_audience(scheduler, wanted);
    crew->audience = audience;
    run->starts_solo = crew->most_helpers == 0 || (wanted == 1 && crew->plan->is_measured);
    atomic_set(&run->solo_count, 0, RELAXED);
    if (crew->most_helpers == 0)
        return audience.first;
    struct board *board = audience.count > 1 ? loop_take_board(scheduler) : NULL;
    /* A thread that is waiting to join the caller watches no board, and needs the offer. */
    bool needs_no_more = board && wanted == cpus && !context_current()->theft;
    crew->helper_set.limit = HELPERS_ON_DEMAND;
    crew->helper_set.run_lane = graph_run_helper;
    crew->helper_set.offer.function = (uintptr_t)crew->plan->steps[0].fn;
    helper_set_call(caller, board, audience,
                    run->starts_solo || (needs_no_more && crew->plan->is_measured));
    return audience.first;
}

static void graph_run_lanes(struct graph_run *run)
{
    struct helper caller;
    helper_set_begin(&run->crew.helper_set, &caller);
    graph_run_caller(run, &caller, graph_call_helpers(run, &caller));
    for (int rank = 1; rank < caller.called; rank++) {
        if (board_revoke_claim(caller.board, caller.round, rank))
            helper_report_revoked(&caller, rank);
    }
    helper_set_join(&caller);
}

static bool graph_is_due_for_timing(const weir_graph *graph)
{
    return graph->runs_timed < TIMINGS_TO_SETTLE ||
           graph->untimed_time >= (weir_time)graph->node_count * TIMING_PERIOD_PER_NODE;
}

/* Returns the run's status. */
static int graph_conclude(weir_graph *graph, struct graph_run *run, weir_time elapsed)
{
    int status = attempt_outcome(&run->attempt);
    if (status)
        FAULT_POINT(wind_gates, plan_wind_gates(&graph->plan));
    graph->untimed_time = run->is_timed ? 0 : graph->untimed_time + MAXIMUM(elapsed, 0);
    if (run->is_timed) {
        /* A run that was cancelled may have timed nothing. */
        graph->runs_timed +=
            graph->runs_timed < TIMINGS_TO_SETTLE && !scope_verdict(run->attempt.scope);
        graph->plan.is_current = false;
    }
    return status;
}

static int graph_run_in(weir_graph *graph, weir_pool *pool, const weir_graph_options *options)
{
    struct graph_run run;
    int status = attempt_begin(&run.attempt, &run.visit, pool, options->timeout, options->token);
    if (status)
        return status;
    struct context *context = &run.visit.context;
    context->lane = 0;
    context->team_member = NULL;
    run.nodes = graph->nodes;
    run.keeps_going = options->keep_going;
    run.is_timed = graph_is_due_for_timing(graph);
    pool_prepare_lanes(pool, context, false, options->limit);
    crew_init(&run.crew, &graph->plan, options->limit, &pool->scheduler);
    weir_time start = clock_rough();
    graph_run_lanes(&run);
    status = graph_conclude(graph, &run, clock_rough() - start);
    attempt_end(&run.attempt, &run.visit);
    return status;
}

int weir_graph_run(weir_graph *graph, const weir_graph_options *options)
{
    static const weir_graph_options defaults;
    options = options ? options : &defaults;
    if (!graph || options->limit < 0 || !ROOM_IS_ZERO(options))
        return -EINVAL;
    weir_pool *pool = options->pool;
    int status = token_is_inherited(options->token) ? -ESTALE : pool_resolve(&pool);
    if (status || (status = graph_acquire(graph)))
        return status;
    if (graph->node_count > 0 && (status = graph_plan(graph, pool->scheduler.worker_count)) == 0)
        status = graph_run_in(graph, pool, options);
    FORBID_UNWINDING();
    graph_release(graph);
    return status;
}
