/* guest.h: lets an outside thread run the tasks that it joins. For the length of the join it has
 * the record of one of the pool's threads, so it can carry a worker, and shows in the dump. It is
 * never pinned, never shared, and never looks for other work.
 *
 * If the program has chosen how many workers there are, a guest runs tasks only while it carries
 * one. So it does for a group with chains of dependencies, since a chain that had to share its CPU
 * would delay the whole group. Otherwise it needs none, and asks for one only when its task spawns,
 * for the deque.
 *
 * A guest that could not run all that it waits for is turned away, and parks. The pool's threads
 * may all be waiting for it in turn, as in a tree that alternates between two pools. So if an idle
 * worker can get no thread for the queued work, such guests are called back to run their own. */
#ifndef JOINING_GUEST_H
#define JOINING_GUEST_H

#include "workers/scheduler.h"

/* The calling thread's stack, or an empty one if it may not be this scheduler's guest. */
struct stack_bounds guest_stack(struct scheduler *scheduler);
/* An estimate of whether guest_enter would succeed. */
bool guest_is_welcome(struct scheduler *scheduler, bool has_chains);
/* Returns its record, outside the safepoint, or NULL if it may not run a task now. */
struct pool_thread *guest_enter(struct scheduler *scheduler, bool has_chains);
bool guest_may_go_on(struct pool_thread *self, bool has_chains);
void guest_leave(struct pool_thread *self);

/* Like waiter_park_in, for a guest that has been turned away. -EAGAIN if it is called back. */
int guest_park_in(struct scheduler *scheduler, struct waiter *waiter, struct list *list,
                  struct lock *lock);
/* For the monitor. */
void guests_call_back(struct scheduler *scheduler);

#endif
