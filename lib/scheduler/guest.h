/* guest.h: lets any thread fork in a pool, with a shelf of its own, for the length of a call. */
#ifndef SCHEDULER_GUEST_H
#define SCHEDULER_GUEST_H

#include "scheduler/pool.h"

/* Puts the calling code in a pool, in a context that can fork. */
struct visit {
    struct context context;
    struct context *outer;
    struct guest *guest; /* NULL if the thread already had a shelf there */
};

struct guest {
    struct shelf shelf;
    ATOMIC(struct guest *) next;
    OWN_CACHE_LINE ATOMIC(bool) in_use;   /* of a resident */
    bool is_listed;                       /* of a transient, under its shelf's lock */
    struct guest *previous, *next_vacant; /* under the roster's lock */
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

static inline bool resident_try_claim(struct guest *guest)
{
    /* Acquire: pairs with roster_release(). */
    return !atomic_get(&guest->in_use, RELAXED) && !atomic_swap(&guest->in_use, true, SEQ_CST);
}

/* These walk the guests that may have something to take. Acquire: pairs with roster_link(). */
static inline struct guest *first_guest(weir_pool *pool)
{
    return atomic_get(&pool->roster.first, ACQUIRE);
}

static inline struct guest *next_guest(struct guest *guest)
{
    return atomic_get(&guest->next, ACQUIRE);
}

#endif
