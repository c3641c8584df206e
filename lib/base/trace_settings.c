/* trace_settings.c: turns the trace on, as the environment asks. A trace is never worth failing
 * the program for, so a bad setting gets a line on stderr. */
#include "base/trace.h"

#include "base/thread.h"
#include "hardware/text.h"
#include "platform/clock.h"
#include "platform/lock.h"
#include "platform/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 if the setting is bad. */
static size_t trace_size_setting(void)
{
    struct text text = text_trim(text_of(system_setting("WEIR_TRACE_MIB")));
    int64_t mebibytes = text.length > 0 ? text_to_number(text) : TRACE_DEFAULT_MIB;
    return mebibytes < 1 || mebibytes > TRACE_MOST_MIB ? 0 : (size_t)mebibytes << 20;
}

/* Replaces %p, and holds the path to the directory that the program is in now. NULL on failure. */
static char *trace_path_from(struct text pattern)
{
    char *path = NULL;
    size_t size;
    FILE *stream = open_memstream(&path, &size);
    if (!stream)
        return NULL;
    char *directory = *pattern.start == '/' ? NULL : getcwd(NULL, 0);
    if (directory)
        (void)fprintf(stream, "%s/", directory);
    free(directory);
    const char *rest = pattern.start, *end = rest + pattern.length;
    for (const char *mark; (mark = strstr(rest, "%p")); rest = mark + 2)
        (void)fprintf(stream, "%.*s%ld", (int)(mark - rest), rest, (long)getpid());
    (void)fprintf(stream, "%.*s", (int)(end - rest), rest);
    (void)fclose(stream);
    return path;
}

static COLD void trace_start(void)
{
    struct text pattern = text_trim(text_of(system_setting("WEIR_TRACE")));
    if (pattern.length == 0 || text_means_no(pattern))
        return;
    if (text_means_yes(pattern))
        pattern = text_of("weir-trace-%p.json");
    trace.size = trace_size_setting();
    if (!trace.size) {
        (void)fprintf(stderr,
                      "weir: no trace: WEIR_TRACE_MIB must be a whole number from 1 to %d\n",
                      TRACE_MOST_MIB);
        return;
    }
    trace.path = trace_path_from(pattern);
    trace.memory = trace.path ? calloc(1, trace.size) : NULL;
    if (!trace.memory) {
        (void)fputs("weir: no trace: not enough memory\n", stderr);
        return;
    }
    trace.generation = process_generation;
    trace.origin = clock_now();
    /* Release: pairs with trace_is_ours(). */
    atomic_set(&trace.is_on, true, RELEASE);
}

/* Not pthread_once, which musl leaves stuck in a child that is forked meanwhile. */
static struct lock trace_settings_lock;

void trace_prepare(void)
{
    static bool is_prepared;
    lock_acquire(&trace_settings_lock);
    if (!is_prepared)
        trace_start();
    is_prepared = true;
    lock_release(&trace_settings_lock);
}

void trace_after_fork_in_child(void)
{
    atomic_set(&trace_settings_lock.state, LOCK_FREE, RELAXED);
}
