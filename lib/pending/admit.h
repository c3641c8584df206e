/* admit.h: gets a new task what it needs before it may be queued: a permit from its pool, and in a
 * group with a limit or a rate, a place in the backlog. Both functions pass the task on if they
 * return 0, and otherwise leave it with the caller, holding nothing. */
#ifndef PENDING_ADMIT_H
#define PENDING_ADMIT_H

#include "pending/limiter.h"

/* For a task that found no room at hand. */
int task_admit_slowly(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                      struct permit_cache *permit_cache);
/* For a task with `after` or `uses`. */
int task_admit_dependent(weir_task *task, const weir_task_spec *spec, weir_pool *pool,
                         struct permit_cache *permit_cache);

#endif
