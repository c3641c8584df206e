/* loop.c: weir_for and weir_for_range: their arguments, and how a loop begins. */
#include "loop/loop.h"

#include "base/trace.h"
#include "pool/entry.h"
#include "wait/token.h"

/* A loop shorter than this is over before even a spinning helper could repay its cost. */
#define SHORT_LOOP_TIME WEIR_US(3)
/* Waking a helper takes about this long. It may still pay if more loops follow soon. */
#define WAKING_TIME WEIR_US(25)
#define LOOP_SERIES_GAP WEIR_US(200)
/* Within this, a lane with no CPU of its own can only interrupt another. */
#define TIME_SLICE WEIR_MS(1)
/* An estimate may be wrong, and a range cannot be taken back, so the first chunk is a probe. */
#define FIRST_CHUNK_TIME 1000
enum { FIRST_CHUNK_DIVISOR = 16 };

static bool loop_options_are_valid(const weir_for_options *options)
{
    return options->limit >= 0 && rate_is_valid(options->rate) && options->grain >= 0 &&
           options->max_grain >= 0 && (!options->max_grain || options->grain <= options->max_grain);
}

static void loop_init(struct loop *loop, const struct context *context)
{
    const weir_for_options *options = loop->options;
    loop->outer = context->loop;
    loop->outer_lane = context->lane;
    loop->grain = options->grain ? (uint64_t)options->grain : 1;
    loop->max_grain = options->max_grain ? (uint64_t)options->max_grain : UINT64_MAX;
    if (loop->grain > 1)
        loop->max_grain -= loop->max_grain % loop->grain;
    atomic_set(&loop->cutoff, loop->total, RELAXED);
    atomic_set(&loop->lock.state, LOCK_FREE, RELAXED);
    loop->lanes = loop->paced = (struct list){0};
    loop->lowest_skipped = loop->lowest_break = loop->failed_index = UINT64_MAX;
    loop->failures = loop->failure = 0;
    loop->is_stopped = loop->has_pacer = false;
    loop->pace = pace_at_rate(options->rate);
    atomic_set(&loop->changes, 0, RELAXED);
    loop->done = 0;
    loop->last_report = options->on_progress ? clock_now() : 0;
    loop->ticket_lock = (struct ticket_lock){0};
    loop->is_timed =
        loop->pace.interval || options->on_progress || loop->scope->deadline != WEIR_FOREVER;
}

/* How long a loop must be to be worth sharing from its start. */
static weir_time loop_break_even(const struct loop *loop, weir_pool *pool)
{
    struct thread *thread = current_thread;
    if (!thread)
        return SHORT_LOOP_TIME;
    bool is_in_series = !rough_elapsed(thread->last_loop, loop->started, LOOP_SERIES_GAP);
    thread->last_loop = loop->started;
    return is_in_series || idle_searching(atomic_get(&pool->scheduler.idle.word, RELAXED))
               ? SHORT_LOOP_TIME
               : WAKING_TIME;
}

/* Sizes the first chunk, and decides whether to wake a helper, from the body's last run. */
static void loop_predict(struct loop *loop, weir_pool *pool)
{
    float cost = loop->recalled_cost = loop_recall_cost(loop);
    loop->started = clock_rough();
    loop->first_chunk = 1;
    loop->forecast = (struct forecast){0};
    if (cost <= 0)
        return;
    uint64_t probe = loop->total / FIRST_CHUNK_DIVISOR + 1;
    bool is_quick = cost * (float)probe <= FIRST_CHUNK_TIME;
    loop->first_chunk = is_quick ? probe : (uint64_t)(FIRST_CHUNK_TIME / cost) + 1;
    weir_time break_even = loop_break_even(loop, pool);
    if (loop->pace.interval || !loop->is_shared)
        return;
    float time = cost * (float)loop->total;
    if (time < (float)break_even)
        loop->forecast.ripe_at = loop->started + 2 * break_even;
    if (time < (float)TIME_SLICE)
        loop->forecast.enough = pool->scheduler.cpus;
}

static COLD void loop_run_lane_traced(struct helper_set *helper_set, int index)
{
    struct span span;
    span_begin(&span, EVENT_LOOP, CONTAINER_OF(helper_set, struct loop, helper_set)->options->name);
    loop_run_lane(helper_set, index);
    span_end(&span);
}

static void loop_run_helper_set(struct loop *loop, weir_pool *pool)
{
    int limit = loop->options->limit ? loop->options->limit : pool->scheduler.worker_count;
    if (loop->total <= loop->grain)
        limit = 1;
    loop->is_shared = limit > 1;
    loop_predict(loop, pool);

    /* Made before the offer, so that even the quickest helper finds it. */
    struct lane *lane = &loop->first_lane;
    atomic_set(&lane->lock.state, LOCK_FREE, RELAXED);
    lane->next = 0;
    lane->end = loop->total;
    lane->loop = loop;
    (void)lane_cut_chunk(lane, loop->first_chunk, loop->first_chunk, loop->started);
    if (loop->options->from_front && loop->is_shared)
        lane->end = lane->next;
    loop->front = lane->end;
    lane->is_listed = loop->is_shared;
    if (lane->is_listed)
        list_append(&loop->lanes, &lane->link);
    loop->helper_set.offer.function =
        loop->index_body ? (uintptr_t)loop->index_body : (uintptr_t)loop->range_body;
    loop->helper_set.offer.data = loop;
    loop->helper_set.offer.data_size = offsetof(struct loop, first_lane.position);
    helper_set_run(&loop->helper_set, limit, trace_is_on() ? loop_run_lane_traced : loop_run_lane,
                   loop->forecast);
}

static int loop_run_in(struct loop *loop, weir_pool *pool)
{
    const weir_for_options *options = loop->options;
    struct visit *visit = &loop->visit;
    int status = visit_begin(visit, pool);
    if (status)
        return status;
    loop->scope = scope_open(visit->context.scope, options->timeout, options->token);
    if (loop->scope) {
        loop_init(loop, &visit->context);
        visit->context.scope = loop->scope;
        visit->context.loop = loop;
        visit->context.lane = 1;
        loop_run_helper_set(loop, pool);
        if (options->on_progress)
            loop_report_progress(loop, 0, true);
        status = loop_outcome(loop, options->result);
        scope_close(loop->scope);
    } else {
        status = -ENOMEM;
    }
    visit_end(visit);
    return status;
}

int loop_run(struct loop *loop, int64_t begin, int64_t end, void *arg,
             const weir_for_options *options)
{
    static const weir_for_options defaults;
    options = options ? options : &defaults;
    if (options->result)
        *options->result = (weir_for_result){0};
    if ((!loop->index_body && !loop->range_body) || !loop_options_are_valid(options))
        return -EINVAL;
    weir_pool *pool = options->pool;
    int status = token_is_inherited(options->token) ? -ESTALE : pool_resolve(&pool);
    if (status)
        return status;
    if (begin >= end) {
        if (options->on_progress) {
            options->on_progress(0, 0, arg);
            FORBID_UNWINDING();
        }
        if (options->result)
            options->result->completed = true;
        return 0;
    }
    loop->begin = begin;
    loop->total = (uint64_t)end - (uint64_t)begin;
    loop->arg = arg;
    loop->options = options;
    status = loop_run_in(loop, pool);
    FORBID_UNWINDING();
    return status;
}

int weir_for(int64_t begin, int64_t end, int (*body)(int64_t index, void *arg), void *arg,
             const weir_for_options *options)
{
    struct loop loop;
    loop.index_body = body;
    loop.range_body = NULL;
    loop.user_body = (uintptr_t)body;
    return loop_run(&loop, begin, end, arg, options);
}

int weir_for_range(int64_t begin, int64_t end, int (*body)(int64_t begin, int64_t end, void *arg),
                   void *arg, const weir_for_options *options)
{
    struct loop loop;
    loop.index_body = NULL;
    loop.range_body = body;
    loop.user_body = (uintptr_t)body;
    return loop_run(&loop, begin, end, arg, options);
}

bool weir_for_should_exit(int64_t index)
{
    struct loop *loop = (struct loop *)context_read()->loop;
    if (!loop)
        return false;
    if ((uint64_t)index - (uint64_t)loop->begin < loop_cutoff(loop))
        return scope_verdict(loop->scope) != 0;
    /* If a failure lowered the cutoff, let it finish cancelling the body that asks. */
    lock_acquire(&loop->lock);
    lock_release(&loop->lock);
    return true;
}

int weir_lane(void)
{
    return context_read()->lane - 1;
}
