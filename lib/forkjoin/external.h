/* external.h: lets any thread fork in a pool, with a fork queue of its own, for the length of a
 * call. */
#ifndef FORKJOIN_EXTERNAL_H
#define FORKJOIN_EXTERNAL_H

#include "pool/pool.h"

/* Puts the calling code in a pool, in a context that can fork. */
struct visit {
    struct context context;
    struct context *outer;
    struct external *external; /* NULL if the thread already had a fork queue there */
};

struct external {
    struct fork_queue fork_queue;
    ATOMIC(struct external *) next;
    OWN_CACHE_LINE ATOMIC(bool) in_use;      /* of a resident */
    bool is_listed;                          /* of a transient, under its fork queue's lock */
    struct external *previous, *next_vacant; /* under the registry's lock */
    struct call call;
    struct activity activity; /* outlasts the visit, or each new call would bring a new loan */
    /* A bare fork has no frame to hold its visit, which lasts until that job's reclaim. */
    struct visit fork_visit;
    weir_job *first_job;
};

/* The pool must be resolved. Returns 0 or -ENOMEM. */
int visit_begin(struct visit *visit, weir_pool *pool);
void visit_end(struct visit *visit);
/* Begins a visit that the job's reclaim must end. False if memory is short. */
bool visit_begin_for_job(weir_pool *pool, weir_job *job);

static inline bool resident_try_claim(struct external *external)
{
    /* Acquire: pairs with registry_release(). */
    return !atomic_get(&external->in_use, RELAXED) &&
           !atomic_swap(&external->in_use, true, SEQ_CST);
}

/* These walk the external threads that may have something to take. Acquire: pairs with
 * registry_link(). */
static inline struct external *first_external(weir_pool *pool)
{
    return atomic_get(&pool->registry.first, ACQUIRE);
}

static inline struct external *next_external(struct external *external)
{
    return atomic_get(&external->next, ACQUIRE);
}

#endif
