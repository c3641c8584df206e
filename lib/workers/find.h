/* find.h: the order in which a thread looks for its next job. */
#ifndef WORKERS_FIND_H
#define WORKERS_FIND_H

#include "workers/scheduler.h"

/* Looks once. With no worker, a thread finds only its own fibers and its mail. */
bool find_job(struct pool_thread *self, struct find *find);

/* The suspended fiber whose awaited work the thread may run in place, or NULL. Every other fiber
 * on the thread is then waiting for that one, so none can be delayed by it. */
static inline struct fiber *find_sole_joiner(struct pool_thread *self)
{
    struct fiber *fiber = self->executor.newest;
    if (!fiber || !fiber->waiter->awaited || pool_thread_suspended(self) != fiber->joiner_count + 1)
        return NULL;
    return atomic_get(&fiber->waiter->outcome, RELAXED) == WAITER_UNCLAIMED ? fiber : NULL;
}

#endif
