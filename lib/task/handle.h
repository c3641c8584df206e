/* handle.h: a handle's end, and the steps of a wait on it for a select, which waits on several
 * things with one waiter. */
#ifndef TASK_HANDLE_H
#define TASK_HANDLE_H

#include "pending/task.h"
#include "wait/scope.h"

/* A waiter's place with one task. */
struct handle_wait {
    struct watch for_end;          /* in the task's `watches` */
    struct watch for_cancellation; /* in the task's scope, unless its own `scope` is NULL */
};

/* Gives the status to whoever waits on the handle. The task may then be gone. */
void handle_complete(weir_task *task, int status);
/* Returns 0, -EINVAL or -ESTALE. */
int handle_check(const weir_task *task);
bool handle_is_callers(const weir_task *task);

/* Between these two the task stays allocated, even if it is joined. The calls below need that. */
void handle_begin_visit(weir_task *task);
void handle_end_visit(weir_task *task);

bool handle_has_ended(weir_task *task);
/* From now on the task's end wakes the waiter. So may its cancellation, and its deadline may bring
 * `*deadline` forward; enlist again then. False, with nothing done, if the task has ended. */
bool handle_enlist(weir_task *task, struct handle_wait *wait, struct waiter *waiter,
                   weir_time *deadline);
void handle_delist(weir_task *task, struct handle_wait *wait);

#endif
