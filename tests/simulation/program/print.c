/* print.c: shows a program as an indented tree, with how far each node has got. */
#include "program/run.h"

#include <inttypes.h>

static const char *const kind_names[KIND_COUNT] = {
    [COMPUTE] = "compute",
    [SLEEP] = "sleep",
    [YIELD] = "yield",
    [AWAIT_CANCEL] = "await cancel",
    [CANCEL_TOKEN] = "cancel token",
    [AWAIT_EVENT] = "await event",
    [DUMP] = "dump",
    [SEND] = "send",
    [RECEIVE] = "receive",
    [STREAM] = "stream",
    [SELECT] = "select",
    [AWAIT_SIGNAL] = "await signal",
    [WITHIN] = "within",
    [SHIELD] = "shield",
    [BLOCKING] = "blocking",
    [RUN] = "run",
    [ACQUIRE_PERMIT] = "acquire permit",
    [LOCK] = "lock",
    [WITH] = "with",
    [SEQUENCE] = "sequence",
    [FORK] = "fork",
    [SPAWN] = "spawn",
    [GROUP] = "group",
    [TEAM] = "team",
    [LOOP] = "loop",
    [GRAPH] = "graph",
    [PIPELINE] = "pipeline",
    [REDUCTION] = "reduction",
};

static void print_if_set(FILE *out, const char *name, int64_t value)
{
    if (value)
        fprintf(out, " %s=%" PRId64, name, value);
}

#define PRINT_FIELD(object, field) print_if_set(out, #field, (object)->field)

static void print_options(const struct node *node, FILE *out)
{
    PRINT_FIELD(node, pool);
    PRINT_FIELD(node, status);
    PRINT_FIELD(node, time);
    PRINT_FIELD(node, tokens);
    if (node->kind == CANCEL_TOKEN || node->kind == AWAIT_EVENT || node->kind == ACQUIRE_PERMIT ||
        node->kind == LOCK || node->kind == WITH)
        fprintf(out, " object=%d", node->object);
    PRINT_FIELD(node, variant);
    PRINT_FIELD(node, limit);
    PRINT_FIELD(node, backlog);
    PRINT_FIELD(node, indices);
    PRINT_FIELD(node, grain);
    PRINT_FIELD(node, max_grain);
    PRINT_FIELD(node, from_front);
    PRINT_FIELD(node, is_box);
    PRINT_FIELD(node, is_exact);
    PRINT_FIELD(node, interval);
    PRINT_FIELD(node, cancel_after);
    PRINT_FIELD(node, share_threads);
    PRINT_FIELD(node, keep_going);
    PRINT_FIELD(node, first_success);
    PRINT_FIELD(node, first_to_end);
    PRINT_FIELD(node, has_anchor);
    PRINT_FIELD(node, anchor_outlasts);
    PRINT_FIELD(node, has_callbacks);
    PRINT_FIELD(node, callbacks_wait);
    PRINT_FIELD(node, producers);
    PRINT_FIELD(node, consumers);
    PRINT_FIELD(node, items);
    PRINT_FIELD(node, capacity);
    PRINT_FIELD(node, selects);
    PRINT_FIELD(node, cases);
    PRINT_FIELD(node, stage_count);
    PRINT_FIELD(node, busy_stage);
    PRINT_FIELD(node, in_order);
    PRINT_FIELD(&node->submission, priority);
    PRINT_FIELD(&node->submission, admit_timeout);
    PRINT_FIELD(&node->submission, no_wait);
    PRINT_FIELD(&node->submission, shares_thread);
    PRINT_FIELD(&node->submission, has_handle);
    PRINT_FIELD(&node->submission, is_cancelled);
    PRINT_FIELD(&node->submission, is_by_sibling);
    PRINT_FIELD(&node->submission, after);
    PRINT_FIELD(&node->submission, reads);
    PRINT_FIELD(&node->submission, writes);
    PRINT_FIELD(&node->submission, follows_anchor);
}

static const char *progress(const struct record *record)
{
    if (record->starts)
        return record->ends ? "ended" : "RUNNING";
    return record->discards ? "discarded" : record->is_accepted ? "QUEUED" : "not begun";
}

static void print_node(const struct node *node, int depth, FILE *out)
{
    fprintf(out, "%-10s%3d %*s%s", progress(record_of(node)), node->id, 2 * depth, "",
            kind_names[node->kind]);
    print_options(node, out);
    fputc('\n', out);
    for (int i = 0; i < node->count; i++)
        print_node(node->children[i], depth + 1, out);
}

void program_print(const struct program *program, FILE *out)
{
    static const char *const meetings[] = {"none",   "tasks", "forks",
                                           "bodies", "nodes", "bodies in a stolen job"};
    for (int i = 0; i < program->pool_count; i++) {
        const weir_pool_options *pool = &program->pools[i];
        fprintf(out, "pool %d: workers=%d capacity=%zu blocking_threads=%d spare_threads=%d", i,
                pool->workers, pool->capacity, pool->blocking_threads, pool->spare_threads);
        fprintf(out, " overdraft=%d has_hooks=%d\n", pool->overdraft, program->has_hooks[i]);
    }
    const struct timeliness *trial = &program->timeliness;
    fprintf(out, "timeliness: promise=%d workers=%d waiters=%d as_loop=%d delay=%" PRId64 "\n",
            trial->promise, trial->workers, trial->waiters, trial->as_loop, trial->delay);
    const struct bounds *bounds = &program->bounds;
    fprintf(out, "bounds: bound=%d workers=%d overdraft=%d size=%d delay=%" PRId64 "\n",
            bounds->bound, bounds->workers, bounds->overdraft, bounds->size, bounds->delay);
    for (int i = 0; i < program->round_count; i++) {
        const struct round *round = &program->rounds[i];
        fprintf(out, "round %d%s: meeting=%s", i, round == world.round ? " (current)" : "",
                meetings[round->meeting]);
        PRINT_FIELD(round, attendance);
        PRINT_FIELD(round, meets_early);
        PRINT_FIELD(round, meets_in_task);
        PRINT_FIELD(round, destroys_pool);
        fputc('\n', out);
        for (int client = 0; client < round->clients; client++)
            print_node(round->roots[client], 0, out);
    }
}
