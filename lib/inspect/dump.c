/* dump.c: prints a census. The pool has thawed by then, so a slow stream holds nothing up. */
#include "base/trace.h"
#include "graph/graph_run.h"
#include "inspect/blockers.h"
#include "inspect/words.h"
#include "loop/loop_state.h"
#include "monitor/freeze.h"
#include "pending/task.h"

#include <inttypes.h>

static char *census_copy_name(struct census *census, const char *name)
{
    char *copy = name ? strndup(name, NAME_MOST_BYTES) : NULL;
    census->lacks_memory |= name && !copy;
    return copy;
}

/* Copies what will not outlast the freeze. */
static void census_describe(struct census *census, struct entry *entry)
{
    const struct context *context = entry->context;
    entry->name = entry->task ? census_copy_name(census, entry->task->name) : NULL;
    if (context && context->loop)
        entry->loop_name = census_copy_name(census, context->loop->options->name);
    if (context)
        entry->node_name = census_copy_name(census, graph_node_name_in(context));
    entry->is_at_ceiling = context && context->activity &&
                           (entry->reason == WAIT_CAPACITY || entry->reason == WAIT_BACKLOG) &&
                           overdraft_is_at_ceiling(context->activity);
}

/* Returns 0, -ENOMEM, or -ETIMEDOUT if a thread could not be stopped. */
static int census_take(struct census *census, weir_pool *pool)
{
    bool is_frozen = scheduler_freeze(&pool->scheduler);
    if (is_frozen && census_collect(census, pool)) {
        for (size_t index = 0; index < census->count; index++)
            census_describe(census, &census->entries[index]);
    }
    scheduler_thaw(&pool->scheduler);
    return !is_frozen ? -ETIMEDOUT : census->lacks_memory ? -ENOMEM : 0;
}

static void dump_name(FILE *out, const char *before, const char *name)
{
    if (!name)
        return;
    (void)fprintf(out, "%s\"", before);
    write_escaped(out, name);
    (void)fputc('"', out);
}

static void dump_seconds(FILE *out, const char *before, weir_time time)
{
    int64_t milliseconds = MAXIMUM(time, 0) / WEIR_MS(1);
    (void)fprintf(out, "%s%" PRId64 ".%03d s", before, milliseconds / 1000,
                  (int)(milliseconds % 1000));
}

static void dump_label(FILE *out, const struct census *census, const struct entry *entry)
{
    (void)fprintf(out, "#%td", entry - census->entries + 1);
    dump_name(out, " ", entry->name);
}

static void dump_identity(FILE *out, const struct entry *entry)
{
    if (!entry->task) {
        if (entry->state == ENTRY_RUNNING)
            (void)fprintf(out, "stolen job, function 0x%" PRIxPTR, entry->function);
        else if (entry->origin)
            (void)fprintf(out, "stolen job of task %p", entry->origin);
        else
            (void)fputs("stolen job of a calling thread", out);
        return;
    }
    (void)fprintf(out, "task %p, function 0x%" PRIxPTR ", owned by ", (void *)entry->task,
                  entry->function);
    if (entry->group)
        (void)fprintf(out, "group %p%s", entry->group, entry->has_handle ? " and " : "");
    if (entry->has_handle)
        (void)fputs("its handle", out);
}

static void dump_wait(FILE *out, const struct census *census, const struct entry *entry)
{
    enum wait_reason reason = entry->reason;
    (void)fprintf(out, "    %s for %s", entry->state == ENTRY_READY ? "waited" : "waits",
                  wait_reason_words(reason));
    if (wait_has_trait(reason, WAIT_NAMES_OBJECT))
        (void)fprintf(out, " %p", entry->object);
    if (entry->descriptor >= 0)
        (void)fprintf(out, " %d", entry->descriptor);
    if (entry->blocker) {
        (void)fputs(reason == WAIT_SEMAPHORE || reason == WAIT_MUTEX ? ", held by " : ": ", out);
        dump_label(out, census, entry->blocker);
    }
    if (entry->blocker_count > 1)
        (void)fprintf(out, " and %zu more", entry->blocker_count - 1);
    dump_name(out, ", in loop ", entry->loop_name);
    dump_name(out, ", in node ", entry->node_name);
    dump_seconds(out, ", since ", census->time - entry->since);
    (void)fputs(" ago", out);
    if (entry->deadline != WEIR_FOREVER)
        dump_seconds(out, ", for at most another ", entry->deadline - census->time);
    (void)fputc('\n', out);
    if (entry->is_at_ceiling)
        (void)fprintf(
            out, "    has all %d of its overdrafts: raise the pool's `overdraft`, or the %s\n",
            MOST_OVERDRAFTS, reason == WAIT_CAPACITY ? "pool's `capacity`" : "group's `backlog`");
}

static void dump_dependencies(FILE *out, const struct census *census, const struct entry *entry)
{
    (void)fputs("    starts after ", out);
    if (entry->blocker)
        dump_label(out, census, entry->blocker);
    else
        (void)fputs("a task of another pool", out);
    if (entry->blocker_count > 1)
        (void)fprintf(out, " and %zu more", entry->blocker_count - 1);
    (void)fputc('\n', out);
}

static void dump_entry(FILE *out, const struct census *census, const struct entry *entry)
{
    static const char *const states[] = {[ENTRY_RUNNING] = "running",
                                         [ENTRY_SUSPENDED] = "suspended",
                                         [ENTRY_READY] = "ready to resume",
                                         [ENTRY_QUEUED] = "queued",
                                         [ENTRY_IN_BACKLOG] = "in its group's backlog",
                                         [ENTRY_HELD] = "held by its dependencies"};
    dump_label(out, census, entry);
    (void)fprintf(out, ": %s", states[entry->state]);
    if (entry->thread >= 0)
        (void)fprintf(out, " on thread %d", entry->thread);
    else if (entry->joiner)
        (void)fputs(" on the outside thread that joins it", out);
    (void)fputs("; ", out);
    dump_identity(out, entry);
    (void)fputc('\n', out);
    if (entry->state == ENTRY_SUSPENDED || entry->state == ENTRY_READY)
        dump_wait(out, census, entry);
    if (entry->state == ENTRY_HELD)
        dump_dependencies(out, census, entry);
    if (entry->held_up > 0)
        (void)fprintf(out, "    holds up %" PRIu64 " that share its thread\n", entry->held_up);
    for (unsigned index = 0; index < entry->held_count; index++) {
        const void *held = entry->held[index], *mutex = holding_as_mutex(held);
        (void)fprintf(out, "    holds %s %p\n", mutex ? "mutex" : "semaphore",
                      mutex ? mutex : held);
    }
}

static void dump_cycle(FILE *out, const struct census *census, const struct entry *start)
{
    (void)fputs("cycle: ", out);
    dump_label(out, census, start);
    const struct entry *entry = start;
    do {
        (void)fputs(entry == start ? " waits for " : ", which waits for ", out);
        entry = entry->blocker;
        dump_label(out, census, entry);
    } while (entry != start);
    (void)fputc('\n', out);
}

static void dump_thread(FILE *out, const struct thread_entry *thread)
{
    (void)fprintf(out, "thread %d: ", thread->number);
    if (thread->worker >= 0)
        (void)fprintf(out, "carries worker %d", thread->worker);
    else
        (void)fputs("no worker", out);
    (void)fprintf(out, "%s; waits %" PRIu64 "\n", thread->is_shared ? "; shared" : "",
                  thread->suspended);
}

static void dump_census(FILE *out, const struct census *census)
{
    for (size_t index = census->thread_count; index-- > 0;)
        dump_thread(out, &census->threads[index]);
    for (size_t index = 0; index < census->count; index++)
        dump_entry(out, census, &census->entries[index]);
    for (size_t index = 0; index < census->count; index++) {
        if (census->entries[index].starts_cycle)
            dump_cycle(out, census, &census->entries[index]);
    }
}

static void dump_shortage(FILE *out, struct scheduler *scheduler)
{
    static const char *const ceilings[] = {[CEILING_THREADS] = "threads",
                                           [CEILING_MAPPINGS] = "mappings",
                                           [CEILING_ADDRESS_SPACE] = "address space"};
    if (!scheduler_has_spare_threads(scheduler) ||
        (!atomic_get(&scheduler->lacks_thread, RELAXED) &&
         deque_is_empty(&scheduler->injectors[INJECTOR_THREADLESS])))
        return;
    enum ceiling reached = atomic_get(&scheduler->threads.reached_ceiling, RELAXED);
    int bound = atomic_get(&scheduler->threads.bound, RELAXED);
    (void)fputs("queued work lacks a thread: ", out);
    if (scheduler_spare_threads(scheduler) >= bound)
        (void)fprintf(out, "all %d spare threads are in use", bound);
    else if (reached < CEILING_COUNT)
        (void)fprintf(out, "weir holds as much of the system's limit on %s as is free",
                      ceilings[reached]);
    else
        (void)fputs("the system refuses one", out);
    (void)fputs("; tasks with `share_threads` need none of their own\n", out);
}

static void dump_workers(FILE *out, weir_pool *pool)
{
    dump_name(out, "pool ", pool->options.name);
    (void)fprintf(out, " %p: workers %d, capacity %zu, overdraft %d\n", (void *)pool,
                  pool->scheduler.worker_count, pool->options.capacity, pool->options.overdraft);
    dump_shortage(out, &pool->scheduler);
    for (int index = 0; index < pool->scheduler.worker_count; index++) {
        struct reading reading;
        counters_read(&pool->scheduler.workers[index].counters, &reading);
        (void)fprintf(out, "worker %d: %s", index, mode_words(reading.mode));
        dump_seconds(out, " for ", reading.time - reading.mode_since);
        (void)fprintf(out, "; tasks completed %" PRIu64 "\n", reading.stats.completed);
    }
}

int weir_pool_dump(weir_pool *pool, FILE *out)
{
    int status = out ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    struct census census = {0};
    /* It may be stuck in weir_pool_destroy, and come free. */
    pool_call_begin(pool);
    status = census_take(&census, pool);
    status = status ? status : census_link(&census);

    flockfile(out);
    dump_workers(out, pool);
    pool_call_end(pool);
    if (status == 0)
        dump_census(out, &census);
    else
        (void)fprintf(out, "no list of tasks: %s\n",
                      status == -ENOMEM ? "not enough memory" : "a thread is halted inside weir");
    int written = finish_writing(out);
    funlockfile(out);
    census_destroy(&census);
    return status ? status : written;
}
