/* external.h: lets any thread fork in a pool, with a fork queue of its own, for the length of a
 * call.
 *
 * The first few records are always listed in the registry, and are claimed without a lock.
 * Thousands of tasks may be external threads of one pool at once, so the others are transient. */
#ifndef FORKJOIN_EXTERNAL_H
#define FORKJOIN_EXTERNAL_H

#include "base/sample.h"
#include "workers/forks.h"

/* Puts the calling code in a pool, in a context that can fork. */
struct visit {
    struct context context;
    struct context *outer;
    struct external *external; /* NULL if the thread already had a fork queue there */
};

struct external {
    struct fork_queue fork_queue;
    OWN_CACHE_LINE ATOMIC(bool) in_use;
    struct external *next_vacant; /* of a transient, under the lock of the pool's externals */
    struct external *older;
    struct sample sample; /* the monitor's */
    struct call call;
    /* A bare fork has no frame to hold its visit, which lasts until that job's reclaim. */
    struct visit fork_visit;
    weir_job *first_job;
    /* It outlasts the visit, or each call would get a new overdraft. Every thief reads it. */
    OWN_CACHE_LINE struct activity activity;
};

/* Returns 0 or -ENOMEM. */
int visit_begin_in(struct visit *visit, struct scheduler *scheduler);
/* Begins a visit that the job's reclaim must end. False if memory is short. */
bool visit_begin_for_job(struct scheduler *scheduler, weir_job *job);
/* The pool may be gone before this returns. */
void visit_end(struct visit *visit);

/* Code that waits, or goes into another pool, offers its forks and no longer counts as computing.
 */
void context_leave_pool(const struct context *context);
void context_return_to_pool(const struct context *context);

/* Follow `older` from here for every record. */
static inline struct external *externals_newest(struct externals *externals)
{
    /* Acquire: pairs with external_create(). */
    return atomic_get(&externals->newest, ACQUIRE);
}

/* For the monitor: how many count as computing though they are blocked in the kernel. */
int externals_count_blocked(struct externals *externals, struct prober *prober);
bool externals_are_idle(struct externals *externals);
/* Calls `end` on each record's activity, and frees the record. */
void externals_destroy(struct externals *externals, void (*end)(struct activity *activity));

#endif
