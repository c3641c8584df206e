/* registry.h: a pool's external thread records, and the list of those whose fork queues thieves
 * look at.
 *
 * The first few are residents: always listed, and claimed without a lock. Thousands of tasks may
 * be external threads at once, so any other is listed only while its fork queue has something to
 * take.
 *
 * Thieves walk the list without the lock. No record is freed before the pool, one that leaves
 * keeps its `next`, and one that returns goes in front: so a walk misses none that stays listed. */
#ifndef FORKJOIN_REGISTRY_H
#define FORKJOIN_REGISTRY_H

#include "platform/lock.h"

enum { REGISTRY_RESIDENTS = 32 };

struct external;

/* Zeroed is empty. */
struct registry {
    OWN_CACHE_LINE ATOMIC(struct external *) first;

    OWN_CACHE_LINE struct lock lock;
    size_t resident_count, transients_in_use;
    struct external *residents[REGISTRY_RESIDENTS];
    struct external *vacant; /* transients not in use */
};

struct weir_pool;

/* For the use of the calling thread. NULL if memory is short. */
struct external *registry_claim(struct weir_pool *pool);
/* The pool may be gone before this returns. */
void registry_release(struct external *external);
/* For a transient, under its fork queue's lock. */
void registry_set_listed(struct external *external, bool is_listed);
bool registry_is_idle(struct registry *registry);
void registry_destroy(struct registry *registry);

#endif
