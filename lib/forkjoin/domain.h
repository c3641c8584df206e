/* domain.h: the part of a pool that forks need: where its fork queues are, and who may steal. */
#ifndef FORKJOIN_DOMAIN_H
#define FORKJOIN_DOMAIN_H

#include "queue/job.h"
#include "queue/registry.h"
#include "workers/concurrency_slots.h"
#include "workers/idle.h"

/* A pool's records of external threads. See external.h. */
struct externals {
    OWN_CACHE_LINE struct lock lock;
    size_t resident_count, transients_in_use;
    struct external *residents[RESIDENT_EXTERNALS];
    struct external *vacant;          /* transients not in use */
    ATOMIC(struct external *) newest; /* leads to all the others */
};

struct fork_domain {
    /* These do not change once the pool runs. */
    weir_pool *pool;
    uint64_t identity; /* never reused, unlike its address */
    struct idle *idle;
    const struct wait_hook *wait_hook; /* for code that enters the pool with none */
    size_t most_suspended_thefts;
    bool may_spin;
    int worker_count;
    ATOMIC(struct fork_queue *) * worker_queues;

    struct concurrency_slots slots;
    struct registry registry;
    struct externals externals;
    OWN_CACHE_LINE ATOMIC(size_t) suspended_thefts;
    OWN_CACHE_LINE ATOMIC(unsigned) parked_joiners;
};

/* Whether thieves may take forks. Past the limit, their owners run them. */
static inline bool domain_allows_theft(struct fork_domain *domain)
{
    return atomic_get(&domain->suspended_thefts, RELAXED) < domain->most_suspended_thefts;
}

static inline struct fork_queue *domain_worker_queue(struct fork_domain *domain, int worker)
{
    /* Acquire: pairs with the store that gave the worker this queue. */
    return atomic_get(&domain->worker_queues[worker], ACQUIRE);
}

enum fork_outlook { FORKS_NONE, FORKS_NEED_SLOT, FORKS_NEED_NO_SLOT };

/* What a thief would find. */
enum fork_outlook domain_look_for_forks(struct fork_domain *domain);
/* Whether a thief could get a slot. If not, whoever releases the next one will wake a worker. */
bool domain_has_free_slot(struct fork_domain *domain);
/* Whether an idle worker could take a fork now. */
bool domain_has_work(struct fork_domain *domain);
bool domain_take_slot(struct fork_domain *domain);
/* Releases a concurrency slot, and wakes a worker if a fork was waiting for it. */
void domain_release_slot(struct fork_domain *domain);

#endif
