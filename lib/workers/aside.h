/* aside.h: the wait of a job that keeps its thread to itself.
 *
 * The thread steps aside: it gives its worker to the first thread in line, or leaves it idle, and
 * parks on the job's own stack. When the wait ends it runs at once. It takes an idle worker if
 * there is one, and otherwise gets in line for the next.
 *
 * A joiner would nearly always find none, since the thread that ends its wait still has one. So
 * that thread passes it its own, if it has nothing else to run. The joiner marks its waiter once it
 * has no worker, and whoever resumes the waiter reads the mark first. The mark comes too late only
 * if the joiner has yet to park, and it then looks for a worker as any other thread does. */
#ifndef WORKERS_ASIDE_H
#define WORKERS_ASIDE_H

#include "workers/scheduler.h"

/* An executor's wait_alone, and its before_wake while it has no job. */
void aside_wait(struct executor *executor, struct waiter *waiter);
void aside_pass_worker(struct executor *executor, struct waiter *waiter);

/* Calls fn(arg) where the job would have parked: as a plain thread, with the creator's CPU mask. */
void aside_call(struct waiter *waiter, void (*fn)(void *arg), void *arg);

/* The rest are for a thread that is outside its safepoint. The first steps out, and calls fn so. */
void aside_run(struct pool_thread *self, void (*fn)(void *arg), void *arg);
void aside_step_out(struct pool_thread *self);
void aside_step_in(struct pool_thread *self, int priority);

#endif
