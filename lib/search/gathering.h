/* gathering.h: starts tasks that share threads, and that pass items to each other, on the same one.
 *
 * A switch between two fibers costs a tenth of a wake on another CPU, but a job cannot move once it
 * has started. So one shared thread at a time is the gatherer. While its jobs soon come to wait for
 * partners, others send it the tasks that they find. Once its jobs compute or wait for anything
 * else, or it has had its fill, the next to find a task becomes the gatherer.
 *
 * A free thread waits to see what each task does before it sends another. All this decides only
 * where a task starts, so its variables need no ordering. */
#ifndef SEARCH_GATHERING_H
#define SEARCH_GATHERING_H

#include "workers/sharing.h"

/* For a thread that has found a task which shares. Returns the gatherer, which it has reserved, or
 * NULL if the task should not go there. */
struct pool_thread *gathering_choose(struct pool_thread *self);

/* Whether the thread's next tasks may be partners, so that each needs a choice of thread. */
static inline bool gathering_concerns(struct pool_thread *self)
{
    return executor_has_partners(&self->executor) ||
           atomic_get(&self->scheduler->sharing->gatherer, RELAXED) == self;
}

/* Call when a job has ended on a shared thread. */
static inline void gathering_note_end(struct pool_thread *self)
{
    ATOMIC(struct pool_thread *) *gatherer = &self->scheduler->sharing->gatherer;
    atomic_set(&self->executor.step_began, 0, RELAXED);
    if (UNLIKELY(atomic_get(gatherer, RELAXED) == self) && pool_thread_is_free(self))
        atomic_set(gatherer, NULL, RELAXED);
}

#endif
