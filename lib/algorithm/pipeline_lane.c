/* pipeline_lane.c: what each of a pipeline's lanes does.
 *
 * A lane takes an item through as many stages as it can, while the item is in its cache, and calls
 * for another lane whenever that leaves work behind. A helper with nothing to do returns, which
 * frees its worker for a loop inside a stage. The caller stays, and so does a lane that may have a
 * local. They wait as a join does, so they keep their threads until a callback has waited.
 *
 * If one in-order stage takes nearly all the time, a second lane would spin between items and save
 * nothing. Then the caller keeps the offer deferred, and the helpers leave the reading to it.
 * Should one of its calls last or wait, the offer goes out. */
#include "algorithm/pipeline.h"
#include "base/spinner.h"
#include "base/trace.h"
#include "forkjoin/fork.h"

#include <string.h>

struct pipeline_lane {
    struct pipeline *pipeline;
    struct helper *helper;
    bool is_caller;
    int number; /* its own, for when the stream hands none out */
    bool has_local;
    void *local;
};

/* A lane that has stayed with nothing to do. Whoever takes it off the list ends its join. */
struct idle_lane {
    struct link link;
    weir_job *join;
    struct thread *thread;
};

static struct item_record *item_record_create(size_t item_size)
{
    struct item_record *record = allocate_values(1, sizeof *record + item_size);
    return record ? memset(record, 0, sizeof *record + item_size) : NULL;
}

static COLD int stage_run_traced(const struct pipeline *pipeline, int index, void *item, void *arg)
{
    const weir_pipeline_spec *spec = pipeline->spec;
    bool is_write = spec->write && index == pipeline->stream.stage_count - 1;
    char numbered[32];
    (void)snprintf(numbered, sizeof numbered, "stage %d", index - 1);
    struct span span;
    span_begin(&span, EVENT_STAGE,
               index == 0        ? "read"
               : is_write        ? "write"
               : spec->transform ? "transform"
                                 : numbered);
    int status = pipeline->stream.stages[index].fn(item, arg);
    span_end(&span);
    return status;
}

/* Makes what the call lacks: a record to read into, or the lane's local. Returns a status. */
static int pipeline_equip(struct pipeline_lane *lane, struct stage_call *call, bool is_parallel)
{
    const weir_pipeline_spec *spec = lane->pipeline->spec;
    if (!call->record && !(call->record = item_record_create(spec->item_size)))
        return -ENOMEM;
    if (!is_parallel || !spec->local_init || lane->has_local)
        return 0;
    int status = spec->local_init(lane->number, lane->pipeline->arg, &lane->local);
    lane->has_local = status == 0;
    return status;
}

static int pipeline_call(struct pipeline_lane *lane, struct stage_call *call)
{
    struct pipeline *pipeline = lane->pipeline;
    const struct stage *stage = &pipeline->stream.stages[call->stage];
    int number = call->lane_number ? call->lane_number->number : lane->number;
    context_current()->lane = stage->in_order ? 0 : number + 1;
    int status = attempt_check(&pipeline->attempt);
    if (status || (status = pipeline_equip(lane, call, !stage->in_order)))
        return attempt_note(&pipeline->attempt, status);
    void *item = call->record->item;
    void *arg = lane->has_local && !stage->in_order ? lane->local : pipeline->arg;
    status =
        trace_is_on() ? stage_run_traced(pipeline, call->stage, item, arg) : stage->fn(item, arg);
    FORBID_UNWINDING();
    bool is_end = call->stage == 0 && status == WEIR_STOP;
    return is_end ? status : attempt_note(&pipeline->attempt, status);
}

/* ---- The rest need the lock ---- */

/* More lanes can save no more than the time that items spend outside the slowest in-order stage.
 * That must pay for the handover, and be worth a worker's spin until the next item. */
static void pipeline_estimate(struct pipeline *pipeline)
{
    struct stream *stream = &pipeline->stream;
    weir_time total = 0, slowest = 0, items = pipeline->items_timed;
    for (struct stage *stage = stream->stages; stage < stream->stages + stream->stage_count;
         stage++) {
        total += stage->time_taken;
        slowest = stage->in_order ? MAXIMUM(slowest, stage->time_taken) : slowest;
        stage->time_taken = 0;
    }
    pipeline->items_timed = 0;
    weir_time price =
        (weir_time)LEAST_SHARE_TIME + MINIMUM(slowest / items, SPIN_LONGEST) / SPIN_FOR_EACH_SAVING;
    pipeline->needs_one_lane = (total - slowest) / items < price;
}

static void pipeline_note_call(struct pipeline *pipeline, int stage, weir_time duration)
{
    pipeline->stream.stages[stage].time_taken += MAXIMUM(duration, 0);
    /* A lane with a local keeps its worker, so no worker might be left for a deferred offer. */
    bool may_defer = pipeline->most_lanes > 1 && !pipeline->spec->local_init;
    if (may_defer && stage == pipeline->stream.stage_count - 1 &&
        ++pipeline->items_timed == ITEMS_BETWEEN_ESTIMATES)
        pipeline_estimate(pipeline);
}

static void idle_lane_wake(struct link *link)
{
    struct idle_lane *idle_lane = link ? CONTAINER_OF(link, struct idle_lane, link) : NULL;
    if (idle_lane)
        join_complete(idle_lane->join, idle_lane->thread);
}

static bool pipeline_is_left_to_caller(struct pipeline *pipeline)
{
    return pipeline->needs_one_lane && helper_set_is_deferred(&pipeline->helper_set);
}

/* Before a call: sees that some other lane comes for the work that this one leaves behind. */
static void pipeline_unlock_and_share(struct pipeline_lane *lane)
{
    struct pipeline *pipeline = lane->pipeline;
    bool defers = pipeline->needs_one_lane && lane->is_caller;
    bool shares = !defers && pipeline->busy_lanes < pipeline->most_lanes &&
                  stream_has_call(&pipeline->stream) && !pipeline_is_left_to_caller(pipeline);
    struct link *idle = shares ? list_take(&pipeline->idle_lanes) : NULL;
    /* Without locals the idle lane is the caller, which may be deep in a fork that it helps with.
     */
    bool recruits = shares && (!pipeline->spec->local_init ||
                               (!idle && pipeline->numbered_lanes < pipeline->most_lanes));
    lock_release(&pipeline->lock);
    idle_lane_wake(idle);
    if (defers)
        helper_set_defer(lane->helper);
    else if (recruits && !helper_set_is_recruiting(&pipeline->helper_set))
        helper_set_recruit(lane->helper);
    else if (recruits)
        helper_set_hurry(&pipeline->helper_set);
}

/* Makes this call, and as many of the same item's next ones as it can. */
static void pipeline_carry(struct pipeline_lane *lane, struct stage_call *call)
{
    struct pipeline *pipeline = lane->pipeline;
    pipeline->busy_lanes++;
    for (bool goes_on = true; goes_on;) {
        pipeline_unlock_and_share(lane);
        weir_time began = clock_rough();
        int status = pipeline_call(lane, call);
        weir_time duration = clock_rough() - began;
        lock_acquire(&pipeline->lock);
        pipeline_note_call(pipeline, call->stage, duration);
        goes_on = stream_advance(&pipeline->stream, call, status);
    }
    pipeline->busy_lanes--;
}

/* Gives up the lock meanwhile. Without locals, the caller helps with what the others fork. */
static void pipeline_idle(struct pipeline_lane *lane)
{
    struct pipeline *pipeline = lane->pipeline;
    bool helps = !pipeline->spec->local_init;
    weir_job join = {.state_ = JOB_STOLEN | (pipeline->has_waited ? JOB_SUSPENDED : 0)};
    struct idle_lane idle_lane = {.join = helps ? &pipeline->helper_set.join : &join,
                                  .thread = context_current()->fork_queue->owner};
    list_append(&pipeline->idle_lanes, &idle_lane.link);
    lock_release(&pipeline->lock);
    if (helps)
        helper_set_await(lane->helper);
    else
        join_wait(&join);
    lock_acquire(&pipeline->lock);
}

/* The callback may need the thread of an idle lane, so from now on those suspend. Takes the lock.
 */
static void pipeline_note_wait(const struct wait_hook *hook, const struct context *context,
                               const struct waiter *waiter)
{
    (void)context, (void)waiter;
    struct pipeline *pipeline = CONTAINER_OF(hook, struct pipeline, wait_hook);
    lock_acquire(&pipeline->lock);
    while (!pipeline->has_waited && !list_is_empty(&pipeline->idle_lanes))
        idle_lane_wake(list_take(&pipeline->idle_lanes));
    pipeline->has_waited = true;
    lock_release(&pipeline->lock);
}

/* Returns false once the lane should return. */
static bool pipeline_find_call(struct pipeline_lane *lane, struct stage_call *call)
{
    struct pipeline *pipeline = lane->pipeline;
    for (;;) {
        bool may_read = lane->is_caller || !pipeline_is_left_to_caller(pipeline);
        if (pipeline->busy_lanes < pipeline->most_lanes &&
            stream_take(&pipeline->stream, may_read, call))
            return true;
        if (!may_read)
            return false;
        /* There is no work for a recruit either. Whoever makes some must first take the lock. */
        if (helper_set_is_recruiting(&pipeline->helper_set))
            helper_set_withdraw(lane->helper);
        if (stream_is_over(&pipeline->stream) || !(lane->is_caller || pipeline->spec->local_init))
            return false;
        pipeline_idle(lane);
    }
}

/* ---- A lane from start to end ---- */

/* Runs outside the pipeline's own cancellation, as in a loop. */
static void pipeline_finish_local(struct pipeline_lane *lane)
{
    struct pipeline *pipeline = lane->pipeline;
    struct ticket ticket;
    context_current()->lane = lane->number + 1;
    ticket_take(&pipeline->finishing, &ticket);
    ticket_acquire(&ticket, pipeline->attempt.scope->parent, context_read()->loop);
    pipeline->spec->local_finish(lane->local, pipeline->arg);
    FORBID_UNWINDING();
    ticket_release(&ticket);
}

static int pipeline_serve(void *arg)
{
    struct pipeline_lane *lane = arg;
    struct pipeline *pipeline = lane->pipeline;
    lock_acquire(&pipeline->lock);
    if (pipeline->spec->local_init)
        lane->number = pipeline->numbered_lanes++;
    for (struct stage_call call;
         lane->number < pipeline->most_lanes && pipeline_find_call(lane, &call);)
        pipeline_carry(lane, &call);
    /* Each idle lane wakes the next as it returns. */
    bool is_over = FAULT_POINT(idler, stream_is_over(&pipeline->stream));
    struct link *idle = is_over ? list_take(&pipeline->idle_lanes) : NULL;
    lock_release(&pipeline->lock);
    idle_lane_wake(idle);
    if (lane->has_local && pipeline->spec->local_finish)
        pipeline_finish_local(lane);
    return 0;
}

static void pipeline_run_lane(struct helper *helper, bool is_caller)
{
    struct pipeline *pipeline = CONTAINER_OF(helper->set, struct pipeline, helper_set);
    struct pipeline_lane lane = {.pipeline = pipeline, .helper = helper, .is_caller = is_caller};
    (void)(trace_is_on() ? span_call(EVENT_PIPELINE, pipeline->spec->name, pipeline_serve, &lane)
                         : pipeline_serve(&lane));
}

static void pipeline_run_helper(struct helper *helper)
{
    pipeline_run_lane(helper, false);
}

static int pipeline_run_caller(void *caller)
{
    pipeline_run_lane(caller, true);
    return 0;
}

void pipeline_run_lanes(struct pipeline *pipeline)
{
    struct helper caller;
    struct helper_set *set = &pipeline->helper_set;
    struct context *context = context_current();
    if (pipeline->spec->local_init) {
        pipeline->wait_hook = (struct wait_hook){pipeline_note_wait, NULL, context->wait_hooks};
        context->wait_hooks = &pipeline->wait_hook;
    }
    set->run_lane = pipeline_run_helper;
    set->limit = HELPERS_ON_DEMAND;
    set->offer.function = (uintptr_t)pipeline->spec->read;
    helper_set_begin(set, &caller);
    if (pipeline->most_lanes > 1)
        helper_set_call(&caller, NULL, (struct worker_run){0}, true);
    /* A lane writes its number in its context, so it may not use the one that thieves copy. */
    struct context own;
    context_inherit(&own, context);
    (void)context_call(&own, pipeline_run_caller, &caller);
    helper_set_join(&caller);
}
