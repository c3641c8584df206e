/* pipeline.c: weir_pipeline. Each lane reads an item, transforms it while it is still in the cache,
 * and then writes whatever is ready, unless another lane is writing and will come to it.
 *
 * A lane idles only while another reads or the window is full, and it holds no item then. So some
 * lane is always busy. That lane wakes one idler when reading becomes possible, or when it leaves;
 * each idler does the same in its turn. */
#include "algorithm/attempt.h"
#include "algorithm/standby.h"
#include "base/trace.h"
#include "forkjoin/helper_set.h"
#include "pool/pool.h"

#include <string.h>

enum { DEFAULT_WINDOW_PER_LANE = 4 };

struct item_slot {
    struct link link;
    bool is_transformed;
    _Alignas(VALUE_ALIGNMENT) char item[];
};

struct pipeline {
    const weir_pipeline_spec *spec;
    void *arg;
    struct attempt attempt;
    struct helper_set helper_set;
    struct ticket_lock finishing;
    struct standby standby;

    /* Under the standby's lock. */
    struct list held;  /* slots from read to write, in order */
    struct list spare; /* slots are made on demand, so a wide window costs nothing until it fills */
    int64_t room;      /* how many more the window may hold */
    bool is_reading, is_writing;
    bool has_ended; /* nothing more will be read */
};

struct pipeline_lane {
    int index;
    bool has_local;
    void *arg; /* for transform */
};

static struct item_slot *item_slot_of(struct link *link)
{
    return link ? CONTAINER_OF(link, struct item_slot, link) : NULL;
}

static struct item_slot *item_slot_create(size_t item_size)
{
    struct item_slot *slot = allocate_values(1, sizeof *slot + item_size);
    return slot ? memset(slot, 0, sizeof *slot + item_size) : NULL;
}

static COLD int stage_call_traced(const char *name, int (*stage)(void *, void *), void *item,
                                  void *arg)
{
    struct span span;
    span_begin(&span, EVENT_STAGE, name);
    int status = stage(item, arg);
    span_end(&span);
    return status;
}

static int stage_call(const char *name, int (*stage)(void *, void *), void *item, void *arg)
{
    return trace_is_on() ? stage_call_traced(name, stage, item, arg) : stage(item, arg);
}

static void pipeline_unlock_and_share(struct pipeline *pipeline)
{
    if (pipeline->has_ended || (!pipeline->is_reading && pipeline->room > 0))
        standby_unlock_and_wake(&pipeline->standby);
    else
        standby_unlock(&pipeline->standby);
}

/* Returns false if there will be no more to read. Else *slot is a spare one, or NULL. */
static bool pipeline_become_reader(struct pipeline *pipeline, struct item_slot **slot)
{
    standby_lock(&pipeline->standby);
    while (!pipeline->has_ended && (pipeline->is_reading || pipeline->room == 0))
        standby_wait(&pipeline->standby);
    bool reads = !pipeline->has_ended;
    if (reads) {
        pipeline->is_reading = true;
        pipeline->room--;
        /* The last one written is the warmest. */
        if ((*slot = item_slot_of(pipeline->spare.last)))
            list_remove(&pipeline->spare, &(*slot)->link);
    }
    standby_unlock(&pipeline->standby);
    return reads;
}

/* Returns NULL at the end of the stream, and after an error. */
static struct item_slot *pipeline_read(struct pipeline *pipeline)
{
    struct item_slot *slot = NULL;
    if (!pipeline_become_reader(pipeline, &slot))
        return NULL;
    int status = attempt_check(&pipeline->attempt);
    if (status == 0 && !slot && !(slot = item_slot_create(pipeline->spec->item_size)))
        status = -ENOMEM;
    if (status == 0)
        status = stage_call("read", pipeline->spec->read, slot->item, pipeline->arg);
    if (status != WEIR_STOP)
        (void)attempt_note(&pipeline->attempt, status);

    standby_lock(&pipeline->standby);
    pipeline->is_reading = false;
    pipeline->has_ended |= status != 0;
    if (slot) {
        slot->is_transformed = false;
        list_append(status == 0 ? &pipeline->held : &pipeline->spare, &slot->link);
    }
    pipeline_unlock_and_share(pipeline);
    return status == 0 ? slot : NULL;
}

static int pipeline_transform(struct pipeline *pipeline, struct pipeline_lane *lane, void *item)
{
    const weir_pipeline_spec *spec = pipeline->spec;
    int status = attempt_check(&pipeline->attempt);
    if (status == 0 && spec->local_init && !lane->has_local) {
        lane->arg = NULL;
        status = spec->local_init(lane->index, pipeline->arg, &lane->arg);
        lane->has_local = status == 0;
    }
    return attempt_note(&pipeline->attempt,
                        status ? status
                               : stage_call("transform", spec->transform, item, lane->arg));
}

/* Needs the lock. The next item to write, if it is ready and no lane is writing. */
static struct item_slot *pipeline_next_to_write(struct pipeline *pipeline)
{
    struct item_slot *slot = item_slot_of(pipeline->held.first);
    return slot && slot->is_transformed && !pipeline->is_writing ? slot : NULL;
}

/* After an error `is_writing` stays set, so that nothing more is written. */
static int pipeline_write(struct pipeline *pipeline, struct item_slot *transformed)
{
    standby_lock(&pipeline->standby);
    transformed->is_transformed = true;
    for (struct item_slot *slot; (slot = pipeline_next_to_write(pipeline));) {
        pipeline->is_writing = true;
        pipeline_unlock_and_share(pipeline);
        int status = attempt_check(&pipeline->attempt);
        if (status ||
            (status = stage_call("write", pipeline->spec->write, slot->item, pipeline->arg)))
            return attempt_note(&pipeline->attempt, status);
        standby_lock(&pipeline->standby);
        pipeline->is_writing = false;
        list_remove(&pipeline->held, &slot->link);
        list_append(&pipeline->spare, &slot->link);
        pipeline->room++;
    }
    standby_unlock(&pipeline->standby);
    return 0;
}

/* Runs outside the pipeline's own cancellation, as in a loop. */
static void pipeline_finish_local(struct pipeline *pipeline, void *local)
{
    struct ticket ticket;
    ticket_take(&pipeline->finishing, &ticket);
    ticket_acquire(&ticket, pipeline->attempt.scope->parent, context_read()->loop);
    pipeline->spec->local_finish(local, pipeline->arg);
    ticket_release(&ticket);
}

static void pipeline_run_lane(struct helper_set *helper_set, int index)
{
    struct pipeline *pipeline = CONTAINER_OF(helper_set, struct pipeline, helper_set);
    struct pipeline_lane lane = {.index = index, .arg = pipeline->arg};
    for (struct item_slot *slot; (slot = pipeline_read(pipeline));) {
        if (pipeline_transform(pipeline, &lane, slot->item) || pipeline_write(pipeline, slot))
            break;
    }
    standby_lock(&pipeline->standby);
    pipeline->has_ended = true;
    standby_unlock_and_wake(&pipeline->standby);
    if (lane.has_local && pipeline->spec->local_finish)
        pipeline_finish_local(pipeline, lane.arg);
}

static COLD void pipeline_run_lane_traced(struct helper_set *helper_set, int index)
{
    struct span span;
    span_begin(&span, EVENT_PIPELINE,
               CONTAINER_OF(helper_set, struct pipeline, helper_set)->spec->name);
    pipeline_run_lane(helper_set, index);
    span_end(&span);
}

static int pipeline_run(void *arg)
{
    struct pipeline *pipeline = arg;
    const weir_pipeline_spec *spec = pipeline->spec;
    int limit = spec->limit ? spec->limit : pipeline->attempt.pool->worker_count;
    pipeline->room = spec->window ? spec->window : (int64_t)limit * DEFAULT_WINDOW_PER_LANE;
    standby_open(&pipeline->standby);
    helper_set_run(&pipeline->helper_set, (int)MINIMUM(limit, pipeline->room),
                   trace_is_on() ? pipeline_run_lane_traced : pipeline_run_lane,
                   (struct forecast){0});
    standby_close(&pipeline->standby);
    return 0;
}

static void pipeline_finish_items(struct pipeline *pipeline, const struct list *slots)
{
    for (struct item_slot *slot = item_slot_of(slots->first), *next; slot; slot = next) {
        next = item_slot_of(slot->link.next);
        if (pipeline->spec->item_finish)
            pipeline->spec->item_finish(slot->item, pipeline->arg);
        free(slot);
    }
}

int weir_pipeline(const weir_pipeline_spec *spec, void *arg)
{
    if (!spec || spec->item_size == 0 || spec->item_size > PTRDIFF_MAX || !spec->read ||
        !spec->transform || !spec->write || spec->limit < 0 || spec->window < 0)
        return -EINVAL;
    struct pipeline pipeline = {.spec = spec, .arg = arg};
    int status = attempt_run(&pipeline.attempt, spec->pool, spec->token, pipeline_run, &pipeline);
    pipeline_finish_items(&pipeline, &pipeline.held);
    pipeline_finish_items(&pipeline, &pipeline.spare);
    return status;
}
