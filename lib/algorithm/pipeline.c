/* pipeline.c: weir_pipeline's arguments and defaults. stream.h keeps the items in order, and
 * pipeline_lane.c makes the calls. */
#include "algorithm/pipeline.h"

#include "base/room.h"
#include "pool/entry.h"

static bool pipeline_spec_is_valid(const weir_pipeline_spec *spec)
{
    if (!spec || spec->item_size == 0 || spec->item_size > PTRDIFF_MAX || !spec->read ||
        spec->limit < 0 || spec->window < 0 || !ROOM_IS_ZERO(spec))
        return false;
    if (spec->transform)
        return spec->write && spec->stage_count == 0;
    if (!spec->stages || spec->stage_count < 0 || spec->stage_count > WEIR_MAX_STAGES)
        return false;
    for (int i = 0; i < spec->stage_count; i++) {
        if (!spec->stages[i].fn)
            return false;
    }
    return true;
}

/* Returns their number, which is at most three more than the spec's count. */
static int pipeline_list_stages(const weir_pipeline_spec *spec, struct stage *stages)
{
    int count = 0;
    stages[count++] = (struct stage){.fn = spec->read, .in_order = true};
    if (spec->transform)
        stages[count++] = (struct stage){.fn = spec->transform};
    for (const weir_stage *stage = spec->stages; count <= spec->stage_count; stage++)
        stages[count++] = (struct stage){.fn = stage->fn, .in_order = stage->in_order};
    if (spec->write)
        stages[count++] = (struct stage){.fn = spec->write, .in_order = true};
    return count;
}

static void pipeline_set_bounds(struct pipeline *pipeline)
{
    const weir_pipeline_spec *spec = pipeline->spec;
    struct stream *stream = &pipeline->stream;
    int limit = spec->limit ? spec->limit : context_current()->pool->scheduler.worker_count;
    /* Each in-order stage gets a lane and an item beyond the limit, so that all can overlap. */
    int64_t extra = 0;
    for (int i = 0; i < stream->stage_count && !spec->transform; i++)
        extra += stream->stages[i].in_order;
    stream->room = spec->window ? spec->window : (int64_t)limit * DEFAULT_WINDOW_PER_LANE + extra;
    /* A local belongs to one lane, and `limit` bounds the locals. */
    stream->most_numbers = spec->local_init ? 0 : limit;
    int64_t lanes = MINIMUM(spec->local_init ? limit : limit + extra, stream->room);
    pipeline->most_lanes = (int)MINIMUM(lanes, INT_MAX);
}

static int pipeline_run(void *arg)
{
    struct pipeline *pipeline = arg;
    pipeline_set_bounds(pipeline);
    pool_prepare_lanes(context_current()->pool, context_current(), pipeline->spec->share_threads,
                       pipeline->spec->limit == WEIR_UNBOUNDED ? 0 : pipeline->most_lanes);
    pipeline_run_lanes(pipeline);
    return 0;
}

static void pipeline_finish_items(struct pipeline *pipeline, const struct list *records)
{
    for (struct item_record *record = item_record_of(records->first), *next; record;
         record = next) {
        next = item_record_of(record->link.next);
        if (pipeline->spec->item_finish)
            pipeline->spec->item_finish(record->item, pipeline->arg);
        FORBID_UNWINDING();
        free(record);
    }
}

int weir_pipeline(const weir_pipeline_spec *spec, void *arg)
{
    if (!pipeline_spec_is_valid(spec))
        return -EINVAL;
    struct room room;
    struct stage *stages = room_open(&room, (size_t)spec->stage_count + 3, sizeof *stages);
    if (!stages)
        return -ENOMEM;
    struct pipeline pipeline = {.spec = spec, .arg = arg, .stream.stages = stages};
    pipeline.stream.stage_count = pipeline_list_stages(spec, stages);
    int status = algorithm_run(&pipeline.attempt, spec->pool, spec->token, pipeline_run, &pipeline);
    pipeline_finish_items(&pipeline, &pipeline.stream.held);
    pipeline_finish_items(&pipeline, &pipeline.stream.unused);
    room_close(&room, stages);
    return status;
}
