/* fork_queue.h: the public half of a thread's forked jobs.
 *
 * While its fork queue holds something for thieves, an owner keeps newer jobs private, in the list
 * that weir/fork.h works with plain loads and stores. The thief that takes the last public job
 * closes that path, and the owner's next fork or reclaim publishes the rest. If the owner is in a
 * long leaf, a thief does it instead: the rescue.
 *
 * The owner stores `newest` and then loads `open`; the thief stored `open`, and loads `newest`
 * after a heavy barrier. So either the thief sees the owner's step, or the owner sees the path
 * closed, and waits for the lock before it goes on. Only the owner ever opens the path.
 *
 * Where the kernel has no such barrier, the owner fences in each reclaim, so that a job still goes
 * to one of them alone. A fork does not fence, so a thief gives it WAKE_TIME to arrive. One that
 * took longer would only stay private until the owner's next fork, reclaim or wait.
 *
 * The owner also closes the path before it changes context. So a private job need not record its
 * own. */
#ifndef QUEUE_FORK_QUEUE_H
#define QUEUE_FORK_QUEUE_H

#include "base/context.h"
#include "platform/list.h"
#include "platform/lock.h"
#include "queue/job.h"

enum {
    FORK_QUEUE_HAS_JOBS = 1, /* it holds a job */
    FORK_QUEUE_PRIVATE = 2,  /* the owner may have more */
    FORK_QUEUE_REQUESTED = 4 /* and has been asked for them */
};

struct fork_queue {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(unsigned) state;
    ATOMIC(weir_time) requested_at; /* in rough time */
    struct list jobs;               /* oldest first */
    struct weir_forks_ *forks;      /* the owner's, valid while FORK_QUEUE_PRIVATE is set */
    struct thread *owner;
    struct registry *registry;
    struct scheduler *scheduler;
    struct external *external; /* NULL for one of the pool's own threads */
    ATOMIC(bool) is_transient; /* it is in the registry only while it has something to take */
    bool is_listed;
    ATOMIC(struct fork_queue *) next;          /* in the registry */
    struct fork_queue *previous;               /* under the registry's lock */
    OWN_CACHE_LINE ATOMIC(uintptr_t) deferred; /* see helpers/deferral.h */
    ATOMIC(struct fork_queue *) waits_on;      /* where the owner's stolen job went */
    ATOMIC(int) computing_id; /* an external owner's id in the system, or 0 while it waits */
};

/* A job taken from a fork queue, with what the thief may no longer read once the job is done. */
struct stolen_job {
    weir_job *job;
    struct thread *owner;
};

/* For the owner. Each returns whether it published anything, which the caller must announce. */
bool fork_queue_publish(struct fork_queue *fork_queue);
bool fork_queue_flush_slowly(struct fork_queue *fork_queue);
/* Also sets *won if the job was not stolen. */
bool fork_queue_reclaim(struct fork_queue *fork_queue, weir_job *job, bool *won);
COLD _Noreturn void fork_report_disorder(void);
/* Adds an offer, which the caller must announce. */
void fork_queue_offer(struct fork_queue *fork_queue, struct offer *offer);

/* Takes back an offer that has never left this fork queue. False if it has. */
bool fork_queue_withdraw_untouched(struct fork_queue *fork_queue, struct offer *offer);

/* For any thread that has the lock. */
void fork_queue_append_offer(struct fork_queue *fork_queue, struct offer *offer);
/* For any thread. False if the offer was stolen. */
bool fork_queue_withdraw(struct fork_queue *fork_queue, struct offer *offer);
/* Takes the oldest job; or, given a join made at that depth of theft, the oldest under it. Unless
 * `certain`, this and the next give up if the queue is locked. */
bool fork_queue_steal(struct fork_queue *fork_queue, const weir_job *join, size_t depth,
                      bool certain, struct stolen_job *stolen_job);
/* Takes the oldest job of WEIR_HIGH work. */
bool fork_queue_steal_urgent(struct fork_queue *fork_queue, struct stolen_job *stolen_job);
/* Forces private jobs public. Unless `certain`, it gives the owner time, and may miss one. */
bool fork_queue_rescue(struct fork_queue *fork_queue, bool certain);

/* Call as the owner puts down a worker, or picks one up. Returns whether the queue holds anything.
 */
bool fork_queue_set_transient(struct fork_queue *fork_queue, bool is_transient);

/* False if its owner waits, or runs without a worker. */
static inline bool fork_queue_owner_computes(struct fork_queue *fork_queue)
{
    return fork_queue->external ? atomic_get(&fork_queue->computing_id, RELAXED) != 0
                                : !atomic_get(&fork_queue->is_transient, RELAXED);
}

/* Stands for the end of a private list, since NULL marks a public job. */
#define NO_OLDER_JOB ((weir_job *)sizeof(void *))

/* A value of `open`. It shares no bit with a job's address, so each reclaim calls the library. */
#define OPEN_TO_FORKS_ONLY ((uintptr_t)1)

/* Finishes such a reclaim without the lock, if the job is private and no thief can take it. */
static ALWAYS_INLINE bool fork_reclaim_after_fence(weir_job *job)
{
    if (!atomic_get(&job->older_, RELAXED))
        return false;
    FAULT_POINT(reclaim_fence, atomic_fence()); /* pairs with the one in barrier_heavy() */
    return atomic_get(&weir_forks_v1_.open, RELAXED) != 0;
}

static inline unsigned fork_queue_state(struct fork_queue *fork_queue)
{
    /* Acquire: pairs with fork_queue_set_state(), so an owner that sees no FORK_QUEUE_PRIVATE is
     * alone. */
    return atomic_get(&fork_queue->state, ACQUIRE);
}

/* Like fork_queue_publish, and the thread may then use another fork queue or fiber. */
static ALWAYS_INLINE bool fork_queue_flush(struct fork_queue *fork_queue)
{
    if (UNLIKELY(fork_queue_state(fork_queue) & FORK_QUEUE_PRIVATE))
        return fork_queue_flush_slowly(fork_queue);
    /* After a rescue, it still points at a public job. */
    atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
    return false;
}

static inline bool fork_queue_has_job(struct fork_queue *fork_queue)
{
    return fork_queue_state(fork_queue) & FORK_QUEUE_HAS_JOBS;
}

static inline size_t theft_depth(const struct theft *theft)
{
    return theft ? theft->depth : 0;
}

#endif
