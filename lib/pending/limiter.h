/* limiter.h: holds a group's members to its limit, backlog and rate.
 *
 * Members queue here, not in the pool, which has only stand-ins for them. A thread that takes a
 * stand-in runs whichever member is first by then, so they start in order. The starter is in the
 * pool whenever the first member could have a free place. A follower has a place already. */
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
/* Locks the limiter, with all its queued members in `pending` or `ready`. */
void limiter_lock_whole(struct limiter *limiter);
/* The same, and they are all in `pending`. It takes as long as there are members. */
void limiter_lock_in_order(struct limiter *limiter);
/* Each takes what the option would. */
void limiter_set_limit(weir_group *group, int limit);
void limiter_set_rate(weir_group *group, double rate);
/* A member that had a place under the limit has ended. */
void limiter_leave(weir_group *group, struct pool_thread *self);
/* In place of that, and of freeing the member: its block becomes the follower, which keeps its
 * place and still counts in its group. */
void limiter_send_follower(weir_task *ended, struct pool_thread *self);
void limiter_run_starter(struct work *starter, struct pool_thread *self, int refusal);
/* For a queued starter or follower: gives it the first member's priority. False if there is none,
 * so that it only keeps its group from ending. */
bool limiter_review_stand_in(struct work *stand_in);
/* Sends a cancelled member, or all if the group is cancelled, to the pool to be discarded.
 * The task may be NULL. */
void limiter_evict(weir_group *group, weir_task *task);

/* These need the lock. */
/* The member to start next, or NULL. */
weir_task *limiter_first(struct limiter *limiter);
void limiter_remove(struct limiter *limiter, weir_task *task);
/* How many places under the limit are free. */
size_t limiter_headroom(struct limiter *limiter);
/* Makes the starter stand in for the first member. */
void limiter_aim_starter(struct limiter *limiter);
bool limiter_has_room(struct limiter *limiter);
/* Moves the arrivals to `pending`. Their list stays open only if asked, and if there were some. */
void limiter_merge_arrivals(struct limiter *limiter, bool may_stay_open);
/* Does whatever the limiter's state now calls for, and releases the lock. */
void limiter_unlock(weir_group *group);
/* The same, and sends members that the caller has removed to be discarded. */
void limiter_unlock_and_discard(weir_group *group, struct list *removed);

/* For a new member, before any other thread can see it. */
static inline uint32_t limiter_next_order(struct limiter *limiter, bool may_be_held)
{
    /* Only the order of those that may be held is in question, so only they move the count. Each
     * comes between the members before it and those after. */
    return may_be_held ? atomic_add(&limiter->submits, 2, RELAXED) + 1
                       : atomic_get(&limiter->submits, RELAXED);
}

/* A follower should be the thread's very next job, since it keeps a place and knows nothing of the
 * next member's priority. A joiner must find the place free, so a member with a handle has none. */
static inline bool member_may_have_follower(const weir_task *member, struct pool_thread *self)
{
    return !member->has_handle && work_priority(&member->work) == WEIR_NORMAL && self->worker &&
           !self->was_seen_blocked && self->executor.picks_to_fairness > 0 &&
           !atomic_get(&self->scheduler->urgent, RELAXED);
}

static inline bool limiter_has_spawners(const struct limiter *limiter)
{
    return limiter->spawners.first || limiter->inside_spawners.first;
}

#endif
