/* failure.h: the rule that groups, loops, graphs, teams and algorithms share. The first failure is
 * the one that is returned, and a failure cancels the rest of the work. */
#ifndef TASK_FAILURE_H
#define TASK_FAILURE_H

#include "wait/scope.h"

/* Code that returns -ECANCELED because it was cancelled has not failed. */
static inline bool status_is_cancellation(int status, struct scope *scope)
{
    return status == -ECANCELED && scope_verdict(scope);
}

/* Records a failure, and then cancels the scope unless that is NULL. Returns whether it was the
 * first. Relaxed: `first` is read only after the code that failed has been joined. */
static inline bool failure_record(ATOMIC(int) * first, int status, struct scope *cancelled)
{
    int none = 0;
    bool is_first = atomic_cas(first, &none, status, RELAXED);
    if (cancelled)
        scope_cancel(cancelled);
    return is_first;
}

#endif
