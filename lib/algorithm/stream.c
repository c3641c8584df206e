/* stream.c: moves items from stage to stage. Every operation takes constant time. */
#include "algorithm/stream.h"

static bool stream_can_read(const struct stream *stream)
{
    return !stream->is_reading && !stream->has_ended && stream->room > 0;
}

static bool stream_allows_parallel_call(const struct stream *stream)
{
    return stream->most_numbers == 0 || stream->free_numbers;
}

static bool stream_has_parallel_call(const struct stream *stream)
{
    return !list_is_empty(&stream->ready_in_parallel) && stream_allows_parallel_call(stream);
}

bool stream_has_call(const struct stream *stream)
{
    return !stream->has_failed && (stream_can_read(stream) || stream_has_parallel_call(stream) ||
                                   !list_is_empty(&stream->ready_in_order));
}

static struct stage_call stream_begin_call(struct stream *stream, struct item_record *record)
{
    struct stage_call call = {.stage = record->stage, .record = record};
    if (!stream->stages[record->stage].in_order && stream->most_numbers > 0) {
        call.lane_number = stream->free_numbers;
        stream->free_numbers = call.lane_number->next_free;
    }
    return call;
}

static struct stage_call stream_begin_read(struct stream *stream)
{
    /* The record that was used last is the warmest. */
    struct item_record *record = item_record_of(stream->unused.last);
    if (record)
        list_remove(&stream->unused, &record->link);
    stream->is_reading = true;
    stream->room--;
    return (struct stage_call){.record = record};
}

bool stream_take(struct stream *stream, bool may_read, struct stage_call *call)
{
    if (stream->has_failed)
        return false;
    /* An in-order stage comes first, since it can never make up for time that it has lost. */
    struct link *ready = list_take(&stream->ready_in_order);
    if (!ready && stream_has_parallel_call(stream))
        ready = list_take(&stream->ready_in_parallel);
    if (ready)
        *call = stream_begin_call(stream, CONTAINER_OF(ready, struct item_record, ready_link));
    else if (may_read && stream_can_read(stream))
        *call = stream_begin_read(stream);
    else
        return false;
    return true;
}

static void stream_free_number(struct stream *stream, struct lane_number *lane_number)
{
    lane_number->next_free = stream->free_numbers;
    stream->free_numbers = lane_number;
}

/* Returns whether the record has an item. */
static bool stream_end_read(struct stream *stream, struct item_record *record, int status)
{
    stream->is_reading = false;
    stream->has_ended = status != 0;
    stream->has_failed |= status != 0 && status != WEIR_STOP;
    if (record)
        list_append(status ? &stream->unused : &stream->held, &record->link);
    if (!record || status)
        return false;
    bool is_new = record->stage == 0;
    if (is_new && stream->numbers_made < FAULT_POINT(stage_limit, stream->most_numbers)) {
        record->lane_number.number = stream->numbers_made++;
        stream_free_number(stream, &record->lane_number);
    }
    record->stage = 0;
    record->sequence = stream->stages[0].next_sequence++;
    return true;
}

/* Lets in the next item, or the next call, behind one that has left a stage. */
static void stream_end_stage(struct stream *stream, const struct stage_call *call)
{
    struct stage *stage = &stream->stages[call->stage];
    if (call->lane_number)
        stream_free_number(stream, call->lane_number);
    if (!stage->in_order)
        return;
    stage->next_sequence++;
    struct item_record *next = item_record_of(call->record->link.next);
    if (FAULT_POINT(next_item, next && next->stage == call->stage))
        list_append(&stream->ready_in_order, &next->ready_link);
}

bool stream_advance(struct stream *stream, struct stage_call *call, int status)
{
    struct item_record *record = call->record;
    if (call->stage > 0) {
        stream->has_failed |= status != 0;
        stream_end_stage(stream, call);
    } else if (!stream_end_read(stream, record, status)) {
        return false;
    }
    if (++record->stage == stream->stage_count) {
        list_remove(&stream->held, &record->link);
        list_append(&stream->unused, &record->link);
        stream->room++;
        return false;
    }
    const struct stage *stage = &stream->stages[record->stage];
    if (stream->has_failed ||
        (stage->in_order && FAULT_POINT(out_of_order, stage->next_sequence != record->sequence)))
        return false;
    /* An item that is already waiting for a number goes first. */
    if (!stage->in_order &&
        (!stream_allows_parallel_call(stream) || !list_is_empty(&stream->ready_in_parallel))) {
        list_append(&stream->ready_in_parallel, &record->ready_link);
        return false;
    }
    *call = stream_begin_call(stream, record);
    return true;
}
