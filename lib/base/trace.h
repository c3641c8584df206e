/* trace.h: records a timeline in memory, if WEIR_TRACE is set when the first pool is made.
 *
 * Each thread appends to a track of its own, and to that of the worker that it carries, in chunks
 * cut from one allocation. Nothing is ever overwritten or freed, so the tracks can be read while
 * they grow; what does not fit is counted. */
#ifndef BASE_TRACE_H
#define BASE_TRACE_H

#include "base/counters.h"
#include "platform/lock.h"

enum event_kind {
    EVENT_TASK,
    EVENT_STOLEN_JOB,
    EVENT_LOOP,
    EVENT_MEMBER,
    EVENT_PIPELINE,
    EVENT_STAGE,
    EVENT_NODE,
    EVENT_STEALING,
    EVENT_ASLEEP,
    EVENT_STEAL,
    EVENT_WAIT
};

struct event {
    weir_time begin, end;
    uint16_t size; /* up to the next event */
    uint8_t kind;
    uint8_t detail; /* a wait's reason; for a span, whether it goes on after a wait */
    char name[];
};

enum { CHUNK_BYTES = 1 << SMALL_PAGE_SHIFT };

struct chunk {
    ATOMIC(struct chunk *) next;
    struct chunk *previous;
    ATOMIC(size_t) used;
    char events[CHUNK_BYTES];
};

struct track {
    struct track *next;
    struct chunk *last;
    /* Under the trace's lock. */
    int number; /* of a worker, or of one of a pool's threads; -1 for any other thread */
    bool is_worker;
    char pool_name[NAME_MOST_BYTES + 1];
    struct counters *counters; /* while the worker lives; `reading` then takes over */
    struct reading reading;
    struct chunk first;
};

extern struct trace {
    OWN_CACHE_LINE ATOMIC(bool) is_on; /* set once, after the settings and before any pool exists */
    uint16_t generation;
    char *path, *memory;
    size_t size;
    weir_time origin;

    OWN_CACHE_LINE ATOMIC(size_t) taken;
    ATOMIC(uint64_t) dropped;
    struct lock lock;
    struct track *first, *last;
} trace;

/* Code in progress on this thread. Spans nest, and a wait cuts each into one event before and one
 * after, since other tasks use the thread between. */
struct span {
    struct span *outer;
    weir_time begin;
    enum event_kind kind;
    bool is_resumed;
    char name[NAME_MOST_BYTES + 1];
};

struct pause {
    struct span *spans;
    weir_time begin;
};

static inline bool trace_is_on(void)
{
    return UNLIKELY(atomic_get(&trace.is_on, RELAXED));
}

/* Whether it is on, and this is not a fork's child, which leaves the trace to its parent. */
bool trace_is_ours(void);

/* Reads the settings, the first time. */
void trace_prepare(void);
void trace_after_fork_in_child(void);

/* The rest do nothing while the trace is off, but hot paths should ask first. */
void trace_worker_starts(const char *pool_name, int index, struct counters *counters);
void trace_worker_stops(struct counters *counters);
void trace_thread_starts(const char *pool_name, int number);
COLD void trace_note(struct counters *counters, enum event_kind kind, weir_time begin,
                     weir_time end);
/* The name is copied, and may be NULL. */
COLD void span_begin(struct span *span, enum event_kind kind, const char *name);
COLD void span_end(struct span *span);
COLD int span_call(enum event_kind kind, const char *name, weir_fn *fn, void *arg);
COLD void pause_begin(struct pause *pause);
COLD void pause_end(struct pause *pause, int reason);

#endif
