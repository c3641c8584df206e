/* limiter.h: holds a group's members to its limit, backlog and rate.
 *
 * Members queue here, not in the pool. One stand-in, the starter, is in the pool whenever the first
 * of them may start, and the worker that takes it runs that member. So they start in order. */
#ifndef PENDING_LIMITER_H
#define PENDING_LIMITER_H

#include "pending/group_state.h"
#include "pool/admission.h"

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
