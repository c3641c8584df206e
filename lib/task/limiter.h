/* limiter.h: holds a group's members to its limit, backlog and rate.
 *
 * Members queue here, not in the pool. One stand-in, the starter, is in the pool whenever the first
 * of them may start, and the worker that takes it runs that member. So they start in order. */
#ifndef TASK_LIMITER_H
#define TASK_LIMITER_H

#include "base/pace.h"
#include "pool/admission.h"
#include "task/insider.h"
#include "task/task.h"

/* Spawners leave members here, in backlog places that were set aside for them, so that they need
 * not take the lock that workers use. It is open only while a member is pending, and is merged into
 * `pending` when the last of those starts. */
struct arrivals {
    struct lock lock; /* inside the limiter's */
    size_t places;
    struct list tasks;
};

struct limiter {
    struct arrivals arrivals;
    char gap_after_arrivals[CACHE_SPAN];

    struct lock lock;
    bool arrivals_are_open;
    bool spawner_is_patient; /* the only one waiting would rather wake to many places */
    /* A member that ends lowers `running` and then reads the flag. The starter does the reverse. */
    ATOMIC(bool) starter_is_out;
    ATOMIC(size_t) running;
    size_t limit, backlog;
    size_t queued;       /* places reserved count too */
    struct list pending; /* of tasks */
    /* Waiters for room in the backlog. Insiders are served first, since they keep their places. */
    struct list spawners, inside_spawners;
    struct list pacer; /* the starter's waiter, while it waits for the rate */
    struct pace pace;
    struct insiders insiders;
    struct work starter;
};

void limiter_init(weir_group *group);
/* Reserves a place in the backlog, for limiter_enter or limiter_unreserve. */
int limiter_reserve(weir_group *group, const struct patience *patience);
/* Reserves and enters in one step, if there is room. The task must have its permit. */
bool limiter_try_enter(weir_group *group, weir_task *task);
void limiter_unreserve(weir_group *group);
void limiter_enter(weir_group *group, weir_task *task);
/* For a member that was held, and so is never refused. */
void limiter_enter_unreserved(weir_group *group, weir_task *task);
/* Locks the limiter, with all its queued members in `pending`. */
void limiter_lock_whole(struct limiter *limiter);
/* A member that had a place under the limit has ended. */
void limiter_leave(weir_group *group);
/* Sends a cancelled member, or all if the group is cancelled, to the pool to be discarded.
 * The task may be NULL. */
void limiter_evict(weir_group *group, weir_task *task);

/* These need the lock. */
bool limiter_has_room(struct limiter *limiter);
/* Moves the arrivals to `pending`. Their list stays open only if asked, and if there were some. */
void limiter_merge_arrivals(struct limiter *limiter, bool may_stay_open);
/* Does whatever the limiter's state now calls for, and releases the lock. */
void limiter_unlock(weir_group *group);

static inline bool limiter_has_spawners(const struct limiter *limiter)
{
    return limiter->spawners.first || limiter->inside_spawners.first;
}

#endif
