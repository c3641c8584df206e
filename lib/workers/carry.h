/* carry.h: what a thread does with the worker that it carries, and how it takes one up and puts it
 * down.
 *
 * A worker is assigned to a thread under the idle lock (assignment.h). That thread uses it only
 * after picking it up, and puts it down before it is given to another. */
#ifndef WORKERS_CARRY_H
#define WORKERS_CARRY_H

#include "workers/handover.h"

/* Starts to use the worker that the thread has been given, if there is one. */
void carry_pick_up(struct pool_thread *self, enum mode mode);
/* Stops using the worker. The monitor may do this for a thread that it has frozen. */
void carry_put_down(struct pool_thread *self);
/* Makes the thread's worker idle, whether it has been picked up or not. Look for work next. */
void carry_give_up(struct pool_thread *self);

static inline bool carry_worker_is_active(struct pool_thread *self)
{
    return self->worker->index < scheduler_active(self->scheduler);
}

/* Outside the safepoint. */
static inline void carry_count_completed(struct pool_thread *self)
{
    if (LIKELY(self->worker))
        counter_add(&self->worker->counters.completed, 1);
    else
        (void)atomic_add(&self->scheduler->workers[self->last_worker].counters.completed_elsewhere,
                         1, RELAXED);
}

/* Whether the thread's worker should go to the first thread in line, and not to new work. */
bool carry_line_goes_first(struct pool_thread *self);

static inline bool carry_line_is_next(struct pool_thread *self)
{
    return UNLIKELY(line_priority(self->scheduler) != NOT_IN_LINE) && carry_line_goes_first(self);
}

/* False, with the worker still in use, if nobody is in line any longer. */
bool carry_pass_to_line(struct pool_thread *self);
/* For a spawn on a thread that uses no worker, under safepoint_hold. It may have one afterwards. */
COLD void carry_find_deque(struct pool_thread *self);
/* Whether the worker of the thread, if it has one, has tasks, or is wanted by urgent or woken ones.
 */
bool carry_has_work_at_hand(struct pool_thread *self);
/* Whether a thread that waits may spin, which it does only while its worker has no task to start.
 * A thread in line does not count, since it is running already. */
bool carry_may_spin(struct pool_thread *self);
/* For a thread that has lost its worker by blocking: whether it has mostly slept since it asked. */
bool pool_thread_keeps_blocking(struct pool_thread *self);

/* Whether the caller is on a pool's thread that may spin, and has no other task at hand. */
bool scheduler_lets_caller_spin(void);

/* The workers to call to work that has `count` parts. The first is the one that the caller stands
 * in for: its own, or the one on its CPU. */
struct worker_run scheduler_audience(struct scheduler *scheduler, int count);

#endif
