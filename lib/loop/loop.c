/* loop.c: weir_for and weir_for_range: their arguments, and the loop that they make. */
#include "loop/loop.h"

#include "base/room.h"
#include "loop/loop_lane.h"
#include "loop/loop_outcome.h"
#include "loop/loop_share.h"
#include "platform/unwinding.h"
#include "pool/entry.h"
#include "wait/token.h"

static bool loop_options_are_valid(const weir_for_options *options)
{
    return options->limit >= 0 && rate_is_valid(options->rate) && options->grain >= 0 &&
           options->max_grain >= 0 &&
           (!options->max_grain || options->grain <= options->max_grain) && ROOM_IS_ZERO(options);
}

static void loop_init(struct loop *loop, const struct context *context)
{
    const weir_for_options *options = loop->options;
    loop->outer = context->loop;
    loop->outer_lane = context->lane;
    loop->width = loop->outer ? loop->outer->width : 1;
    loop->grain = options->grain ? (uint64_t)options->grain : 1;
    loop->max_grain = options->max_grain ? (uint64_t)options->max_grain : UINT64_MAX;
    if (loop->grain > 1)
        loop->max_grain -= loop->max_grain % loop->grain;
    atomic_set(&loop->cutoff, loop->total, RELAXED);
    atomic_set(&loop->lock.state, LOCK_FREE, RELAXED);
    loop->paced = (struct list){0};
    loop->lowest_skipped = loop->lowest_break = loop->failed_index = UINT64_MAX;
    loop->failures = 0;
    loop->is_stopped = loop->has_pacer = false;
    loop->pace = pace_at_rate(options->rate);
    loop->done = 0;
    loop->last_report = options->on_progress ? clock_now() : 0;
    loop->ticket_lock = (struct ticket_lock){0};
    loop->is_timed = loop->pace.interval || options->on_progress ||
                     loop->attempt.scope->deadline != WEIR_FOREVER;
    /* While this holds, a lane need not read the scope, which the caller writes for each loop. */
    uint64_t epoch = cancel_epoch_now();
    loop->clear_at = loop->is_timed || scope_verdict(loop->attempt.scope) ? 0 : epoch;
    loop->is_stoppable =
        loop->attempt.scope->deadline != WEIR_FOREVER || loop->attempt.scope->under_token;
    loop->longest_range = loop->body.range ? loop_longest_range(loop) : 1;
    loop->has_callbacks = options->local_init || options->on_progress;

    struct helper_set *set = &loop->helper_set;
    set->limit = options->limit ? options->limit : loop->pool->scheduler.worker_count;
    set->run_lane = loop_run_lane;
    set->offer.function = loop->body.kind;
    loop->is_parallel = set->limit > 1 && loop->total > loop->grain;
    loop->is_from_front = options->from_front && loop->is_parallel;
    loop->is_in_wavefront = loop->is_from_front || (loop->outer && loop->outer->is_in_wavefront);
}

static int loop_run_in(struct loop *loop, weir_pool *pool)
{
    const weir_for_options *options = loop->options;
    struct visit *visit = &loop->visit;
    int status = attempt_begin(&loop->attempt, visit, pool, options->timeout, options->token);
    if (status)
        return status;
    loop->pool = pool;
    loop_init(loop, &visit->context);
    visit->context.loop = loop;
    if (!loop->body.sweep)
        visit->context.lane = 1;
    pool_prepare_lanes(pool, &visit->context, options->share_threads, options->limit);
    loop_run_first_lane(loop);
    if (options->on_progress)
        loop_report_progress(loop, 0, true);
    status = loop_outcome(loop, options->result);
    attempt_end(&loop->attempt, visit);
    return status;
}

/* The last loop's helpers may have copies of these lines. Fetched together, they cost one wait. */
static void loop_prefetch(struct loop *loop)
{
    for (size_t offset = 0; offset <= offsetof(struct loop, helper_set); offset += CACHE_LINE)
        PREFETCH_TO_WRITE((char *)loop + offset);
    PREFETCH_TO_WRITE(&loop->visit.context);
    PREFETCH_TO_WRITE((char *)(&loop->visit.context + 1) - 1);
}

int loop_run(struct loop *loop, int64_t begin, int64_t end, void *arg,
             const weir_for_options *options)
{
    static const weir_for_options defaults;
    loop_prefetch(loop);
    options = options ? options : &defaults;
    if (options->result)
        *options->result = (weir_for_result){0};
    if (!loop->body.kind || !loop_options_are_valid(options))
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
    loop.body = (struct loop_body){.index = body, .kind = (uintptr_t)body};
    return loop_run(&loop, begin, end, arg, options);
}

int weir_for_range(int64_t begin, int64_t end, int (*body)(int64_t begin, int64_t end, void *arg),
                   void *arg, const weir_for_options *options)
{
    struct loop loop;
    loop.body = (struct loop_body){.range = body, .kind = (uintptr_t)body};
    return loop_run(&loop, begin, end, arg, options);
}

bool weir_for_should_exit(int64_t index)
{
    struct loop *loop = (struct loop *)context_read()->loop;
    while (loop && loop->body.sweep)
        loop = (struct loop *)loop->outer;
    if (!loop)
        return false;
    if ((uint64_t)index - (uint64_t)loop->begin < loop_cutoff(loop))
        return scope_verdict(loop->attempt.scope) != 0;
    /* If a failure lowered the cutoff, let it finish cancelling the body that asks. */
    lock_acquire(&loop->lock);
    lock_release(&loop->lock);
    return true;
}

int weir_lane(void)
{
    return context_read()->lane - 1;
}
