/* graph.c: making a graph, and adding nodes. An add gets all its memory first, so one that fails
 * has changed nothing. */
#include "graph/graph.h"

#include "base/room.h"
#include "pending/use_table.h"
#include "platform/exiting.h"
#include "platform/memory.h"
#include "pool/pool.h"
#include "task/spec.h"

_Static_assert(WEIR_MAX_NODES <= 1 << 6 * READY_MOST_LEVELS, "a ready set has room for every rank");

int weir_graph_create(weir_graph **graph)
{
    if (!graph)
        return -EINVAL;
    int status = process_prepare();
    *graph = status ? NULL : allocate_lines(sizeof **graph);
    if (!*graph)
        return status ? status : -ENOMEM;
    (*graph)->generation = process_generation;
    return 0;
}

static int graph_check(const weir_graph *graph)
{
    return !graph ? -EINVAL : graph->generation != process_generation ? -ESTALE : 0;
}

static bool graph_try_acquire(weir_graph *graph)
{
    /* Acquire: pairs with graph_release(). */
    return !atomic_swap(&graph->is_in_use, true, ACQUIRE);
}

int graph_acquire(weir_graph *graph)
{
    int status = graph_check(graph);
    if (status || LIKELY(graph_try_acquire(graph)))
        return status;
    /* It may only have met an add, and none is in progress under the lock. */
    lock_acquire(&graph->adding_lock);
    status = graph_try_acquire(graph) ? 0 : -EBUSY;
    lock_release(&graph->adding_lock);
    return status;
}

void graph_release(weir_graph *graph)
{
    /* Release: pairs with graph_try_acquire(). */
    atomic_set(&graph->is_in_use, false, RELEASE);
}

static bool node_spec_is_valid(const weir_node_spec *spec, uint32_t earlier_nodes)
{
    if (!spec || !spec->fn || !spec_arg_is_valid(spec->arg, spec->arg_size) ||
        !spec_list_is_valid(spec->after, spec->after_count) ||
        !spec_uses_are_valid(spec->uses, spec->use_count) || !ROOM_IS_ZERO(spec))
        return false;
    for (int i = 0; i < spec->after_count; i++) {
        if ((uint32_t)spec->after[i] >= earlier_nodes)
            return false;
    }
    return true;
}

/* Returns the array, with room for that many, or NULL. */
static void *graph_grow(void *array, size_t *room, size_t wanted, size_t size)
{
    if (array && wanted <= *room)
        return array;
    size_t larger = MAXIMUM(2 * *room, wanted + 8);
    array = larger <= PTRDIFF_MAX / size ? realloc(array, larger * size) : NULL;
    *room = array ? larger : *room;
    return array;
}

static int graph_make_room(weir_graph *graph, const weir_node_spec *spec)
{
    size_t edges = graph->predecessor_count + (size_t)spec->after_count +
                   use_table_most_followed(&graph->uses, spec->use_count);
    if (graph->node_count == WEIR_MAX_NODES ||
        spec->after_count + spec->use_count > WEIR_MAX_GRAPH_DEPENDENCIES - graph->dependency_count)
        return -E2BIG;
    void *nodes =
        graph_grow(graph->nodes, &graph->node_room, graph->node_count + 1, sizeof *graph->nodes);
    if (!nodes)
        return -ENOMEM;
    graph->nodes = nodes;
    void *predecessors = graph_grow(graph->predecessors, &graph->predecessor_room, edges,
                                    sizeof *graph->predecessors);
    if (!predecessors)
        return -ENOMEM;
    graph->predecessors = predecessors;
    return use_table_reserve(&graph->uses, spec->use_count) ? 0 : -ENOMEM;
}

static size_t round_up_to(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Copies the argument and the name, with room for the node's uses between them. */
static int graph_node_store(struct graph_node *node, const weir_node_spec *spec,
                            struct lasting_user **user)
{
    size_t user_offset = round_up_to(spec->arg_size, sizeof(void *));
    size_t name_offset = user_offset + (spec->use_count ? lasting_user_size(spec->use_count) : 0);
    size_t name_size = spec->name ? strlen(spec->name) + 1 : 0, size = name_offset + name_size;
    if (size == 0)
        return 0;
    /* A type's alignment divides its size. */
    size_t alignment = MINIMUM(user_offset & -user_offset, (size_t)CACHE_SPAN);
    alignment = MAXIMUM(alignment, sizeof(void *));
    char *storage = node->storage = aligned_alloc(alignment, round_up_to(size, alignment));
    if (!storage)
        return -ENOMEM;
    if (spec->arg_size)
        node->arg = memcpy(storage, spec->arg, spec->arg_size);
    if (spec->name)
        node->name = memcpy(storage + name_offset, spec->name, name_size);
    *user = spec->use_count ? (void *)(storage + user_offset) : NULL;
    return 0;
}

/* Makes the node that is being added follow an earlier one, unless it does already. */
static void graph_follow(void *arg, uint32_t earlier)
{
    weir_graph *graph = arg;
    struct graph_node *predecessor = &graph->nodes[earlier];
    if (predecessor->newest_successor == graph->node_count)
        return;
    predecessor->newest_successor = graph->node_count;
    predecessor->successor_count++;
    graph->predecessors[graph->predecessor_count++] = earlier;
    graph->nodes[graph->node_count].predecessor_count++;
}

static int graph_append(weir_graph *graph, const weir_node_spec *spec)
{
    int status =
        node_spec_is_valid(spec, graph->node_count) ? graph_make_room(graph, spec) : -EINVAL;
    if (status)
        return status;
    struct graph_node *node = &graph->nodes[graph->node_count];
    *node = (struct graph_node){.fn = spec->fn,
                                .arg = spec->arg,
                                .first_predecessor = graph->predecessor_count,
                                .newest_successor = NO_NODE,
                                .home = spec->on_caller ? CALLERS_HOME : NO_HOME};
    struct lasting_user *user = NULL;
    if ((status = graph_node_store(node, spec, &user)))
        return status;
    for (int i = 0; i < spec->after_count; i++)
        graph_follow(graph, (uint32_t)spec->after[i]);
    if (user) {
        user->number = graph->node_count;
        use_table_add_lasting(&graph->uses, user, spec->uses, spec->use_count, graph_follow, graph);
    }
    graph->dependency_count += spec->after_count + spec->use_count;
    graph->runs_timed = 0;
    return (int)graph->node_count++;
}

int weir_graph_add(weir_graph *graph, const weir_node_spec *spec)
{
    int status = graph_check(graph), number = -EBUSY;
    if (status)
        return status;
    lock_acquire(&graph->adding_lock);
    if (graph_try_acquire(graph)) {
        number = graph_append(graph, spec);
        graph_release(graph);
    }
    lock_release(&graph->adding_lock);
    return number;
}

void weir_graph_destroy(weir_graph *graph)
{
    int status = graph_acquire(graph);
    if (status == -EBUSY)
        misuse_unless_exiting("weir_graph_destroy: the graph is running, or being written");
    if (status)
        return;
    plan_destroy(&graph->plan);
    use_table_discard(&graph->uses);
    for (uint32_t number = 0; number < graph->node_count; number++)
        free(graph->nodes[number].storage);
    free(graph->predecessors);
    free(graph->nodes);
    free(graph);
}
