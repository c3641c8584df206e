/* task.h: a task, from its spawn until it ends or, with a handle, until it is joined. */
#ifndef PENDING_TASK_H
#define PENDING_TASK_H

#include "base/block.h"
#include "base/values.h"
#include "base/work.h"
#include "platform/compiler.h"
#include "platform/lock.h"
#include "pool/overdraft.h"
#include "wait/scope.h"

enum { ARG_IS_BORROWED = -1 };

struct weir_task {
    struct work work;

    void *arg;
    void (*discard)(void *arg);
    struct scope *scope; /* its own if it has a handle, else its group's */
    const char *name;
    struct binding *values;     /* its own copy of its spawner's, or NULL */
    struct ancestor *ancestors; /* see lineage.h */
    struct task_node *node;     /* see node.h; NULL without `after` or `uses` */
    struct parentage parentage;
    signed char own_priority;
    uint8_t lineage;
    bool has_handle;
    /* The class of the block that holds its copy of the argument, or ARG_IS_BORROWED. */
    signed char arg_class;
    /* Under its group's limiter: it is in the backlog; it counts against the limit. */
    bool is_pending, counts_against_limit;
    bool is_doomed;       /* a task that it depends on did not succeed, so it will be discarded */
    bool was_handed_back; /* by a guest, for one of the pool's threads to discard */

    /* The rest serve the handle. A task without one has no room for them. */
    uint16_t generation;
    /* All that changes, under the lock, shares one cache line. */
    struct list waiters;
    struct lock lock;
    int status;
    unsigned users; /* calls of weir_task_wait in progress, which keep it allocated */
    ATOMIC(bool) has_ended;
    ATOMIC(uint8_t) waits_above; /* in the latest chain of waits that led to it */
    bool is_joined;
    bool has_joiner;         /* kept in debug builds only */
    struct edge *successors; /* the tasks that have it in `after` */
    weir_pool *pool;         /* never changes; valid until it has ended */
};

static inline weir_task *task_of_work(struct work *work)
{
    return CONTAINER_OF(work, weir_task, work);
}

static inline weir_task *task_of_link(struct link *link)
{
    return link ? CONTAINER_OF(link, weir_task, work.link) : NULL;
}

static inline size_t task_size(bool has_handle)
{
    return has_handle ? sizeof(weir_task) : BLOCK_SIZE;
}

/* Frees its copies of its argument and of its spawner's values. */
static inline void task_free_arg(weir_task *task)
{
    if (UNLIKELY(task->values))
        bindings_free(task->values);
    if (task->arg_class != ARG_IS_BORROWED)
        block_free_in_class(task->arg, (unsigned)task->arg_class);
}

_Static_assert(offsetof(weir_task, generation) <= BLOCK_SIZE, "a plain member is one block");

static inline void task_free(weir_task *task)
{
    if (task->has_handle && task->scope)
        scope_retire(task->scope);
    block_free_in_class(task, block_class_for(task_size(task->has_handle)));
}

#endif
