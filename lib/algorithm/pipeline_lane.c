/* pipeline_lane.c: what each of a pipeline's lanes does.
 *
 * A lane takes an item through as many stages as it can, while the item is in its cache, and calls
 * for another lane whenever that leaves work behind. With nothing to do it returns, which frees its
 * worker for a loop inside a stage. Only a lane that may have a local stays, on standby.
 *
 * If one in-order stage takes nearly all the time, a second lane would spin between items and save
 * nothing. Then one idle lane becomes the watcher, and no other is called. The watcher naps, and
 * steps in if no call has ended meanwhile, so a wrong estimate costs at most two naps. */
#include "algorithm/pipeline.h"
#include "base/spinner.h"
#include "base/trace.h"
#include "forkjoin/domain.h"

#include <string.h>

struct pipeline_lane {
    struct pipeline *pipeline;
    int number; /* its own, for when the stream deals none out */
    bool has_local;
    void *local;
};

static struct item_slot *item_slot_create(size_t item_size)
{
    struct item_slot *slot = allocate_values(1, sizeof *slot + item_size);
    return slot ? memset(slot, 0, sizeof *slot + item_size) : NULL;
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

/* Makes what the call lacks: a slot to read into, or the lane's local. Returns a status. */
static int pipeline_equip(struct pipeline_lane *lane, struct stage_call *call, bool is_parallel)
{
    const weir_pipeline_spec *spec = lane->pipeline->spec;
    if (!call->slot && !(call->slot = item_slot_create(spec->item_size)))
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
    void *item = call->slot->item;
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
    int forgotten_bits = items >= ITEMS_REMEMBERED;
    for (struct stage *stage = stream->stages; stage < stream->stages + stream->stage_count;
         stage++) {
        total += stage->time_taken;
        slowest = stage->in_order ? MAXIMUM(slowest, stage->time_taken) : slowest;
        stage->time_taken >>= forgotten_bits;
    }
    pipeline->items_timed >>= forgotten_bits;
    weir_time price = HANDOVER_TIME + MINIMUM(slowest / items, SPIN_LONGEST) / 8;
    pipeline->needs_one_lane = (total - slowest) / items < price;
}

static void pipeline_note_call(struct pipeline *pipeline, int stage, weir_time duration)
{
    pipeline->calls_ended++;
    pipeline->stream.stages[stage].time_taken += MAXIMUM(duration, 0);
    if (stage == pipeline->stream.stage_count - 1 &&
        ++pipeline->items_timed % ITEMS_BETWEEN_ESTIMATES == 0)
        pipeline_estimate(pipeline);
}

static void pipeline_unlock_and_share(struct pipeline *pipeline)
{
    if (!stream_has_call(&pipeline->stream) || (pipeline->has_watcher && pipeline->needs_one_lane))
        standby_unlock(&pipeline->standby);
    else if (standby_has_idler(&pipeline->standby))
        standby_unlock_and_wake(&pipeline->standby);
    else
        recruiter_unlock_and_call(&pipeline->recruiter);
}

/* Makes this call, and as many of the same item's next ones as it can. */
static void pipeline_carry(struct pipeline_lane *lane, struct stage_call *call)
{
    struct pipeline *pipeline = lane->pipeline;
    pipeline->busy_lanes++;
    for (bool goes_on = true; goes_on;) {
        pipeline_unlock_and_share(pipeline);
        weir_time began = clock_rough();
        int status = pipeline_call(lane, call);
        weir_time duration = clock_rough() - began;
        standby_lock(&pipeline->standby);
        pipeline_note_call(pipeline, call->stage, duration);
        goes_on = stream_advance(&pipeline->stream, call, status);
    }
    pipeline->busy_lanes--;
}

/* Whether a lane should leave the next read to one that is busy, and so leave it to work alone. */
static bool pipeline_leaves_one_lane(const struct pipeline *pipeline)
{
    return pipeline->needs_one_lane && pipeline->busy_lanes > 0 &&
           (!pipeline->no_watcher_until || clock_coarse() >= pipeline->no_watcher_until);
}

/* Naps while the busy lane gets on well. Gives way if a fork or loop could use the worker. */
static void pipeline_watch(struct pipeline *pipeline)
{
    struct fork_domain *domain = context_current()->fork_queue->domain;
    pipeline->has_watcher = true;
    recruiter_withdraw(&pipeline->recruiter);
    for (bool is_moving = true; is_moving && pipeline_leaves_one_lane(pipeline);) {
        uint64_t calls_ended = pipeline->calls_ended;
        standby_wait(&pipeline->standby, deadline_after(WATCHER_NAP));
        is_moving = pipeline->calls_ended != calls_ended && !stream_is_over(&pipeline->stream);
        if (!pipeline->spec->local_init && domain_look_for_forks(domain) != FORKS_NONE)
            pipeline->no_watcher_until = clock_coarse() + NAPS_AFTER_GIVING_WAY * WATCHER_NAP;
    }
    pipeline->has_watcher = false;
}

/* Returns false once the lane should return. */
static bool pipeline_find_call(struct pipeline *pipeline, struct stage_call *call)
{
    struct stream *stream = &pipeline->stream;
    while (!stream_is_over(stream)) {
        bool holds_back = pipeline_leaves_one_lane(pipeline);
        if (stream_take(stream, !holds_back, call))
            return true;
        if (holds_back && !pipeline->has_watcher) {
            pipeline_watch(pipeline);
            if (stream_take(stream, true, call))
                return true;
        }
        if (!pipeline->spec->local_init || stream_is_over(stream))
            break;
        standby_wait(&pipeline->standby, WEIR_FOREVER);
    }
    return false;
}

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

static void pipeline_serve(struct pipeline *pipeline)
{
    struct pipeline_lane lane = {.pipeline = pipeline};
    if (pipeline->spec->local_init)
        lane.number = pipeline->lanes_begun++;
    for (struct stage_call call; pipeline_find_call(pipeline, &call);)
        pipeline_carry(&lane, &call);
    bool finishes_local = lane.has_local && pipeline->spec->local_finish;
    if (finishes_local || (stream_is_over(&pipeline->stream) &&
                           FAULT_POINT(idler, standby_has_idler(&pipeline->standby)))) {
        /* Each idler wakes the next as it returns. */
        standby_unlock_and_wake(&pipeline->standby);
        if (finishes_local)
            pipeline_finish_local(&lane);
        standby_lock(&pipeline->standby);
    }
}

static COLD void pipeline_serve_traced(struct pipeline *pipeline)
{
    struct span span;
    span_begin(&span, EVENT_PIPELINE, pipeline->spec->name);
    pipeline_serve(pipeline);
    span_end(&span);
}

void pipeline_run_lane(struct recruiter *recruiter)
{
    struct pipeline *pipeline = CONTAINER_OF(recruiter, struct pipeline, recruiter);
    if (trace_is_on())
        pipeline_serve_traced(pipeline);
    else
        pipeline_serve(pipeline);
}
