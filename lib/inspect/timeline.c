/* timeline.c: writes the trace as the program exits, in the JSON that Perfetto and Chrome read.
 * Workers may still be running. No number has a locale's decimal point. */
#include "base/trace.h"
#include "inspect/words.h"
#include "platform/standard_streams.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct timeline {
    FILE *out;
    long process;
    int thread;
    uint64_t waits;
};

static void write_microseconds(FILE *out, const char *key, weir_time time)
{
    (void)fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, time / 1000, (int)(time % 1000));
}

/* Leaves the object open. */
static void write_head(struct timeline *timeline, const char *phase, const char *category,
                       const char *name, weir_time time)
{
    (void)fprintf(timeline->out,
                  ",\n{\"ph\":\"%s\",\"cat\":\"%s\",\"pid\":%ld,\"tid\":%d,\"name\":\"", phase,
                  category, timeline->process, timeline->thread);
    write_escaped(timeline->out, *name ? name : category);
    (void)fputc('"', timeline->out);
    write_microseconds(timeline->out, "ts", time - trace.origin);
}

static void write_slice(struct timeline *timeline, const char *category, const char *name,
                        weir_time begin, weir_time end, bool is_resumed)
{
    write_head(timeline, "X", category, name, begin);
    write_microseconds(timeline->out, "dur", end - begin);
    (void)fputs(is_resumed ? ",\"args\":{\"resumed\":true}}" : "}", timeline->out);
}

/* Waits overlap, so each is a pair of asynchronous events, off its thread's own row. A plain `id`
 * would be matched across processes when their traces are joined. */
static void write_wait(struct timeline *timeline, const struct event *event)
{
    char name[64];
    (void)snprintf(name, sizeof name, "wait for %s", wait_reason_words(event->detail));
    timeline->waits++;
    write_head(timeline, "b", "wait", name, event->begin);
    (void)fprintf(timeline->out, ",\"id2\":{\"local\":\"%" PRIu64 "\"},\"args\":{\"in\":\"",
                  timeline->waits);
    write_escaped(timeline->out, event->name);
    (void)fputs("\"}}", timeline->out);
    write_head(timeline, "e", "wait", name, event->end);
    (void)fprintf(timeline->out, ",\"id2\":{\"local\":\"%" PRIu64 "\"}}", timeline->waits);
}

static void write_event(struct timeline *timeline, const struct event *event)
{
    static const char *const categories[] = {
        [EVENT_TASK] = "task",     [EVENT_STOLEN_JOB] = "stolen job",
        [EVENT_LOOP] = "loop",     [EVENT_PIPELINE] = "pipeline",
        [EVENT_STAGE] = "stage",   [EVENT_STEALING] = "stealing",
        [EVENT_ASLEEP] = "asleep", [EVENT_MEMBER] = "team",
        [EVENT_NODE] = "node"};
    if (event->kind == EVENT_WAIT) {
        write_wait(timeline, event);
    } else if (event->kind == EVENT_STEAL) {
        write_head(timeline, "i", "steal", "", event->begin);
        (void)fputs(",\"s\":\"t\"}", timeline->out);
    } else {
        write_slice(timeline, categories[event->kind], event->name, event->begin, event->end,
                    event->detail);
    }
}

/* A worker's row ends where its counters were read, and write_counters gives its last span. */
static bool event_is_counted(const struct track *track, const struct event *event)
{
    if (!track->is_worker)
        return true;
    bool is_idle = event->kind == EVENT_STEALING || event->kind == EVENT_ASLEEP;
    return event->end <= (is_idle ? track->reading.mode_since : track->reading.time);
}

static void write_chunk(struct timeline *timeline, const struct track *track, struct chunk *chunk)
{
    const struct event *events[CHUNK_BYTES / sizeof(struct event)];
    size_t count = 0;
    /* Acquire: pairs with track_append(). */
    size_t used = atomic_get(&chunk->used, ACQUIRE);
    for (size_t offset = 0; offset < used; offset += events[count++]->size)
        events[count] = (const struct event *)(void *)(chunk->events + offset);
    while (count-- > 0) {
        if (event_is_counted(track, events[count]))
            write_event(timeline, events[count]);
    }
}

/* Newest first. A span is recorded as it ends, so after those inside it, and a viewer nests spans
 * with equal times in the order of the file. */
static void write_events(struct timeline *timeline, struct track *track)
{
    struct chunk *chunk = &track->first;
    /* Acquire: pairs with chunk_with_room(), so that a chunk with a successor is seen whole. */
    for (struct chunk *next; (next = atomic_get(&chunk->next, ACQUIRE));)
        chunk = next;
    for (; chunk; chunk = chunk->previous)
        write_chunk(timeline, track, chunk);
}

static void write_counters(struct timeline *timeline, const struct reading *reading)
{
    const weir_worker_stats *stats = &reading->stats;
    if (reading->mode != MODE_BUSY)
        write_slice(timeline, mode_words(reading->mode), "", reading->mode_since, reading->time,
                    false);
    write_head(timeline, "i", "counters", "", reading->time);
    (void)fprintf(timeline->out,
                  ",\"s\":\"t\",\"args\":{\"completed\":%" PRIu64 ",\"steals_won\":%" PRIu64
                  ",\"steals_lost\":%" PRIu64 ",\"parks\":%" PRIu64,
                  stats->completed, stats->steals_won, stats->steals_lost, stats->parks);
    write_microseconds(timeline->out, "busy", stats->busy);
    write_microseconds(timeline->out, "stealing", stats->stealing);
    write_microseconds(timeline->out, "asleep", stats->asleep);
    (void)fputs("}}", timeline->out);
}

static void write_track(struct timeline *timeline, struct track *track)
{
    timeline->thread++;
    write_head(timeline, "M", "__metadata", "thread_name", trace.origin);
    (void)fputs(",\"args\":{\"name\":\"", timeline->out);
    write_escaped(timeline->out, track->number < 0 ? "caller" : track->pool_name);
    if (track->number >= 0)
        (void)fprintf(timeline->out, "%s%d", track->is_worker ? " worker " : "-", track->number);
    (void)fputs("\"}}", timeline->out);
    write_events(timeline, track);
    if (track->is_worker)
        write_counters(timeline, &track->reading);
}

/* Returns 0 or a negative errno. */
static int write_timeline(FILE *out, uint64_t dropped)
{
    struct timeline timeline = {.out = out, .process = (long)getpid()};
    (void)fprintf(
        out,
        "{\"otherData\":{\"dropped_events\":%" PRIu64 "},\"traceEvents\":[\n"
        "{\"ph\":\"M\",\"pid\":%ld,\"name\":\"process_name\",\"args\":{\"name\":\"weir\"}}",
        dropped, timeline.process);
    lock_acquire(&trace.lock);
    for (struct track *track = trace.first; track; track = track->next) {
        if (track->counters)
            counters_read(track->counters, &track->reading);
    }
    for (struct track *track = trace.first; track; track = track->next)
        write_track(&timeline, track);
    lock_release(&trace.lock);
    if (dropped > 0) {
        write_head(&timeline, "i", "dropped", "events were dropped", trace.origin);
        (void)fprintf(out, ",\"s\":\"g\",\"args\":{\"count\":%" PRIu64 "}}", dropped);
    }
    (void)fputs("\n]}\n", out);
    return finish_writing(out);
}

/* NULL with errno set if it fails. */
static FILE *open_timeline(void)
{
    int file =
        above_standard_streams(open(trace.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    FILE *out = file >= 0 ? fdopen(file, "w") : NULL;
    if (file >= 0 && !out)
        close(file);
    return out;
}

__attribute__((destructor)) static void write_timeline_at_exit(void)
{
    if (!trace_is_ours())
        return;
    uint64_t dropped = atomic_get(&trace.dropped, RELAXED);
    FILE *out = open_timeline();
    int status = out ? write_timeline(out, dropped) : -errno;
    if (out && fclose(out) != 0 && status == 0)
        status = -errno;
    if (status)
        (void)fprintf(stderr, "weir: cannot write the trace to %s: %s\n", trace.path,
                      strerror(-status));
    else if (dropped > 0)
        (void)fprintf(
            stderr, "weir: the trace is full, and lacks %" PRIu64 " events: raise WEIR_TRACE_MIB\n",
            dropped);
}
