/* registry.c: links and unlinks fork queues. */
#include "queue/registry.h"

static void registry_link(struct registry *registry, struct fork_queue *queue)
{
    struct fork_queue *first = atomic_get(&registry->first, RELAXED);
    queue->previous = NULL;
    if (first)
        first->previous = queue;
    /* Release: these pair with registry_next() and registry_first(). */
    atomic_set(&queue->next, first, RELEASE);
    atomic_set(&registry->first, queue, RELEASE);
}

static void registry_unlink(struct registry *registry, struct fork_queue *queue)
{
    struct fork_queue *next = atomic_get(&queue->next, RELAXED);
    if (next)
        next->previous = queue->previous;
    /* Release: pairs with registry_next() and registry_first(). */
    atomic_set(queue->previous ? &queue->previous->next : &registry->first, next, RELEASE);
}

void registry_set_listed(struct registry *registry, struct fork_queue *queue, bool is_listed)
{
    if (queue->is_listed == is_listed)
        return;
    queue->is_listed = is_listed;
    lock_acquire(&registry->lock);
    (is_listed ? registry_link : registry_unlink)(registry, queue);
    lock_release(&registry->lock);
}
