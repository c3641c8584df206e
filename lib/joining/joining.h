/* joining.h: a join is a call. Before it waits, a joiner runs what it waits for on its own stack.
 *
 * It runs only work that it provably waits for: the joined task, the group's members, and the
 * members of groups that those are destroying. A mere descendant will not do, since a handle can be
 * passed on, and the descendant may then outlive the join. Nor does it take its fair part of other
 * work, which would need another thread. Once it finds nothing, it spins briefly, unless its worker
 * has other work at hand.
 *
 * An outside thread, or one of another pool, joins as a guest (guest.h). The caller keeps the pool
 * alive. */
#ifndef JOINING_JOINING_H
#define JOINING_JOINING_H

#include "workers/scheduler.h"

/* Runs the work here if it is queued and may run here, and otherwise has it start next. `object` is
 * what the dump says that the caller waits for. A guest may go on to wait among `waiters`. */
void joining_run_task(struct scheduler *scheduler, struct work *work, const void *object,
                      ATOMIC(bool) * has_ended, struct lock *lock, struct list *waiters);
/* For a waiter that may not run the work: only has it start next, if it is queued. */
void joining_start_next(struct scheduler *scheduler, struct work *work);
/* Runs as many of the members as it can find. True if a guest has then waited for the rest. */
__attribute__((nonnull(2))) bool
joining_run_members(struct scheduler *scheduler, struct wait_group *members, const void *object);

#endif
