/* handle.h: a handle's end, and the steps of a wait on it for a select, which waits on several
 * things with one waiter. */
#ifndef TASK_HANDLE_H
#define TASK_HANDLE_H

#include "pending/task.h"
#include "wait/scope.h"

/* Gives the status to whoever waits on the handle. The task may then be gone. */
void handle_complete(weir_task *task, int status);
/* Returns 0, -EINVAL or -ESTALE. */
int handle_check(const weir_task *task);
/* Whether a wait with no timeout could never end. */
bool handle_wait_would_deadlock(weir_task *task);

/* Between these two the task stays allocated, even if it is joined. The calls below need that. */
void handle_retain(weir_task *task);
void handle_let_go(weir_task *task);

bool handle_has_ended(weir_task *task);
/* From now on the task's end wakes the waiter. False, with nothing done, if it has ended. */
bool handle_enlist(weir_task *task, struct watch *watch, struct waiter *waiter);
void handle_delist(weir_task *task, struct watch *watch);

#endif
