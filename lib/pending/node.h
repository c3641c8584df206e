/* node.h: a task's place in a graph of dependencies. Only a task with `after` or `uses` has one.
 *
 * A node counts its predecessors that have not ended, and each of those has an edge to it. While
 * the count is above zero the task is held: it is in no queue. Whoever brings the count to zero
 * makes the task ready, unless a cancellation has evicted it first. One word decides both.
 *
 * A discard must not overtake an earlier user of its addresses, so those have a count of their own,
 * and an eviction waits until it is zero.
 *
 * The submitter counts as a great many predecessors until it has added all the edges. Edges lie
 * inside the nodes, so once a node exists, linking it cannot fail. */
#ifndef PENDING_NODE_H
#define PENDING_NODE_H

#include "pending/group_state.h"

struct edge {
    struct edge *next;
    struct task_node *node; /* the successor */
};

enum {
    NODE_IS_DOOMED = 1, /* a predecessor has failed, or was skipped */
    NODE_IS_EVICTED = 2,
    NODE_CROSSES_POOLS = 4,
    NODE_IS_SURVEYED = 8, /* a census has listed it */
    NODE_IS_URGENT = 16,  /* its task has WEIR_HIGH, for a triage of another pool to see */
    NODE_IS_DUE = 32,     /* the last of its earlier users must evict it, and has a reference */
    /* The units of its two counts of predecessors: by `after`, and by `uses`. */
    NODE_ONE_HANDLE = 64,
    NODE_ONE_USER = NODE_ONE_HANDLE << 22
};

/* For a task held behind one of another pool. A census of its own pool could not reach it by
 * following edges, so the pool keeps a list. */
struct outside_wait {
    struct link link;
    struct task_node *node;
};

/* For a member of a group with a limiter: its place among those that have become ready. */
struct node_rank {
    struct timer timer;
    weir_task *task;
};

struct task_node {
    ATOMIC(uint64_t) state;
    /* Those that follow its uses, newest first. Once it has ended, a mark that says how. */
    ATOMIC(struct edge *) successors;
    /* Its first successors again. They are only prefetched, which following the edges could not do
     * without waiting for each in turn. */
    ATOMIC(struct task_node *) early_successors[EARLY_SUCCESSORS];
    weir_task *task;                   /* valid while the task is held */
    struct outside_wait *outside_wait; /* or NULL */
    /* One for the task, one for the use table, and if it was evicted, one for its predecessors. */
    ATOMIC(unsigned) references;
    uint8_t size_class;
    bool has_rank; /* which then lies before the edges */
    /* Its submitter has queued it, and it has not started. A promotion holds the lock, and the task
     * takes that to clear the flag, so it cannot end meanwhile. */
    ATOMIC(bool) may_be_promoted;
    /* Under the use table's lock. */
    uint8_t early_successor_count;
    unsigned table_entries;
    struct lock start_lock;
    struct edge tail[];
};

/* A submit in progress. */
struct linking {
    struct task_node *node;
    weir_pool *pool;
    struct edge *unused_edges;
    uint64_t predecessors; /* in the units of the node's state */
    bool is_doomed;
};

enum node_outcome { NODE_UNFINISHED, NODE_SUCCEEDED, NODE_FAILED };

/* Makes the task's node, with room for all its edges. False if memory is short. */
bool linking_begin(struct linking *linking, weir_task *task, const weir_task_spec *spec,
                   weir_pool *pool);
/* Makes the task wait for a node or a handle, unless that has ended. Returns whether it does. */
bool linking_follow_node(struct linking *linking, struct task_node *predecessor, struct edge *edge);
void linking_follow_handle(struct linking *linking, weir_task *predecessor);
/* If the task has nothing to wait for, ends the linking, and leaves the caller to queue it. */
bool linking_try_skip_hold(struct linking *linking);
/* From now on the task may run, end and be freed, and so may its group. */
void linking_end(struct linking *linking);

enum node_outcome node_outcome(struct task_node *node);
void node_release(struct task_node *node);
/* Both are for a task that has ended, on the thread that ran it. */
void node_finish(struct task_node *node, bool has_failed);
void edges_satisfy(struct edge *edges, bool has_failed);

/* Sends a task that is cancelled to its pool to be discarded, if it is held: at once, or when the
 * earlier users of its addresses have ended. The task must not have ended. */
void node_evict(struct task_node *node);

static inline struct node_rank *node_rank(struct task_node *node)
{
    return node->has_rank ? (struct node_rank *)(void *)node->tail : NULL;
}

static inline bool node_is_urgent(struct task_node *node)
{
    return atomic_get(&node->state, RELAXED) & NODE_IS_URGENT;
}

static inline void node_set_urgent(struct task_node *node, bool is_urgent)
{
    if (is_urgent)
        (void)atomic_or(&node->state, NODE_IS_URGENT, RELAXED);
    else
        (void)atomic_and(&node->state, ~(uint64_t)NODE_IS_URGENT, RELAXED);
}

static inline bool node_state_is_held(uint64_t state)
{
    return state >= NODE_ONE_HANDLE && !(state & NODE_IS_EVICTED);
}

static inline bool node_holds_arg(size_t arg_size)
{
    return arg_size <= CACHE_LINE;
}

/* For a task about to run, or to be discarded. */
static inline void node_note_start(struct task_node *node)
{
    if (atomic_get(&node->may_be_promoted, RELAXED)) {
        lock_acquire(&node->start_lock);
        atomic_set(&node->may_be_promoted, false, RELAXED);
        lock_release(&node->start_lock);
    }
    /* Its successors were written long ago, or on another core. They outlast it. */
    for (int index = 0; index < EARLY_SUCCESSORS; index++) {
        /* Acquire: pairs with linking_follow_node(). */
        const struct task_node *successor = atomic_get(&node->early_successors[index], ACQUIRE);
        if (!successor)
            break;
        PREFETCH_TO_WRITE(successor);
        PREFETCH(successor->task);
        PREFETCH((const char *)successor->task + CACHE_LINE);
    }
}

#endif
