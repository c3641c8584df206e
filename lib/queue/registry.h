/* registry.h: the list of the fork queues that thieves look at, besides the workers' own.
 *
 * Thieves walk the list without the lock. No queue is freed before the pool, one that leaves keeps
 * its link to the next, and one that returns goes in front. So a walk misses none that stays
 * listed. */
#ifndef QUEUE_REGISTRY_H
#define QUEUE_REGISTRY_H

#include "queue/fork_queue.h"

struct registry {
    OWN_CACHE_LINE ATOMIC(struct fork_queue *) first;
    ATOMIC(unsigned) * urgent; /* the pool's word, for its fork queues to set */
    OWN_CACHE_LINE struct lock lock;
};

/* Needs the queue's lock, once other threads can see the queue. */
void registry_set_listed(struct registry *registry, struct fork_queue *queue, bool is_listed);

static inline struct fork_queue *registry_first(struct registry *registry)
{
    /* Acquire: pairs with registry_link() and registry_unlink(). */
    return atomic_get(&registry->first, ACQUIRE);
}

static inline struct fork_queue *registry_next(struct fork_queue *queue)
{
    /* Acquire: pairs with registry_link() and registry_unlink(). */
    return atomic_get(&queue->next, ACQUIRE);
}

#endif
