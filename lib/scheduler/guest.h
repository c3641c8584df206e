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

/* A pool keeps its guest records until it ends, so thieves walk the list freely. */
struct guest {
    struct shelf shelf;
    struct guest *next;
    OWN_CACHE_LINE ATOMIC(bool) in_use;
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

bool guests_have_left(weir_pool *pool);
void guests_destroy(weir_pool *pool);

static inline struct guest *first_guest(weir_pool *pool)
{
    /* Acquire: pairs with the push in guest_create(). */
    return atomic_get(&pool->guests, ACQUIRE);
}

#endif
