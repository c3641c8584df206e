/* trace.c: appends events to the calling thread's track. */
#include "base/trace.h"

#include "base/thread.h"
#include "platform/clock.h"

#include <string.h>

struct trace trace;

static __thread struct track *own_track WEIR_TLS_MODEL_;
static __thread struct span *innermost_span WEIR_TLS_MODEL_;

bool trace_is_ours(void)
{
    /* Acquire: pairs with trace_start(), for a thread that waits without using any pool. */
    return atomic_get(&trace.is_on, ACQUIRE) && trace.generation == process_generation;
}

/* Zeroed, or NULL once the memory is used up. */
static void *trace_take(size_t size)
{
    size = (size + CACHE_SPAN - 1) / CACHE_SPAN * CACHE_SPAN;
    size_t offset = atomic_get(&trace.taken, RELAXED);
    while (size <= trace.size - offset) {
        if (atomic_cas(&trace.taken, &offset, offset + size, RELAXED))
            return trace.memory + offset;
    }
    return NULL;
}

static void name_copy(char to[NAME_MOST_BYTES + 1], const char *from)
{
    size_t length = from ? strnlen(from, NAME_MOST_BYTES) : 0;
    if (length > 0)
        memcpy(to, from, length);
    to[length] = '\0';
}

static struct track *track_create(const char *pool_name, int number, struct counters *counters)
{
    struct track *track = trace_take(sizeof *track);
    if (!track)
        return NULL;
    track->last = &track->first;
    track->number = number;
    track->is_worker = counters != NULL;
    track->counters = counters;
    name_copy(track->pool_name, pool_name);
    lock_acquire(&trace.lock);
    *(trace.last ? &trace.last->next : &trace.first) = track;
    trace.last = track;
    lock_release(&trace.lock);
    return track;
}

/* The track's last chunk, with room for `size` bytes, or NULL. */
static struct chunk *chunk_with_room(struct track *track, size_t size)
{
    struct chunk *last = track->last;
    if (size <= CHUNK_BYTES - atomic_get(&last->used, RELAXED))
        return last;
    struct chunk *chunk = trace_take(sizeof *chunk);
    if (chunk) {
        chunk->previous = last;
        /* Release: pairs with write_events(). */
        atomic_set(&last->next, chunk, RELEASE);
        track->last = chunk;
    }
    return chunk;
}

/* The track is NULL if there was no room to make it. */
static void track_append(struct track *track, enum event_kind kind, int detail, const char *name,
                         weir_time begin, weir_time end)
{
    if (!trace_is_ours())
        return;
    size_t name_size = strlen(name) + 1, alignment = _Alignof(struct event);
    size_t size =
        (offsetof(struct event, name) + name_size + alignment - 1) / alignment * alignment;
    struct chunk *chunk = track ? chunk_with_room(track, size) : NULL;
    if (!chunk) {
        (void)atomic_add(&trace.dropped, 1, RELAXED);
        return;
    }
    size_t used = atomic_get(&chunk->used, RELAXED);
    struct event *event = (struct event *)(void *)(chunk->events + used);
    *event = (struct event){begin, end, (uint16_t)size, (uint8_t)kind, (uint8_t)detail};
    memcpy(event->name, name, name_size);
    /* Release: pairs with write_chunk(). */
    atomic_set(&chunk->used, used + size, RELEASE);
}

static void trace_append(enum event_kind kind, int detail, const char *name, weir_time begin,
                         weir_time end)
{
    if (!own_track && trace_is_ours())
        own_track = track_create(NULL, -1, NULL);
    track_append(own_track, kind, detail, name, begin, end);
}

void trace_thread_starts(const char *pool_name, int number)
{
    if (trace_is_ours())
        own_track = track_create(pool_name, number, NULL);
}

void trace_worker_starts(const char *pool_name, int index, struct counters *counters)
{
    if (trace_is_ours())
        counters->track = track_create(pool_name, index, counters);
}

void trace_worker_stops(struct counters *counters)
{
    if (!counters->track)
        return;
    lock_acquire(&trace.lock);
    counters_read(counters, &counters->track->reading);
    counters->track->counters = NULL;
    lock_release(&trace.lock);
}

void trace_note(struct counters *counters, enum event_kind kind, weir_time begin, weir_time end)
{
    track_append(counters->track, kind, 0, "", begin, end);
}

void span_begin(struct span *span, enum event_kind kind, const char *name)
{
    if (!trace_is_on())
        return;
    span->outer = innermost_span;
    span->kind = kind;
    span->is_resumed = false;
    name_copy(span->name, name);
    span->begin = clock_now();
    innermost_span = span;
}

void span_end(struct span *span)
{
    if (!trace_is_on())
        return;
    trace_append(span->kind, span->is_resumed, span->name, span->begin, clock_now());
    innermost_span = span->outer;
}

int span_call(enum event_kind kind, const char *name, weir_fn *fn, void *arg)
{
    struct span span = {0};
    span_begin(&span, kind, name);
    int status = fn(arg);
    span_end(&span);
    return status;
}

void pause_begin(struct pause *pause)
{
    if (!trace_is_on())
        return;
    *pause = (struct pause){innermost_span, clock_now()};
    for (struct span *span = innermost_span; span; span = span->outer)
        trace_append(span->kind, span->is_resumed, span->name, span->begin, pause->begin);
    innermost_span = NULL;
}

void pause_end(struct pause *pause, int reason)
{
    if (!trace_is_on())
        return;
    weir_time now = clock_now();
    const char *name = "";
    for (struct span *span = pause->spans; span; span = span->outer) {
        span->begin = now;
        span->is_resumed = true;
        name = *name || span->kind == EVENT_STAGE ? name : span->name;
    }
    trace_append(EVENT_WAIT, reason, name, pause->begin, now);
    innermost_span = pause->spans;
}
