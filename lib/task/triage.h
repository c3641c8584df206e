/* triage.h: gets tasks that have not started to the right queue, once they have been cancelled or
 * urgent work has come to need them.
 *
 * A deadline, a token or an ancestor's cancellation tells nobody below, and a task does not know
 * what it depends on. Keeping track would slow every spawn. So the monitor does a triage: it
 * freezes the pool, and goes through its queues, backlogs and held tasks. It does so only when such
 * a thing has happened and tasks are still waiting to start a look later, and for a small part of
 * the time.
 *
 * No cancellation is missed. A triage forgets what it was due for before it looks at the tasks, and
 * a spawn looks for reasons after it has queued its task. */
#ifndef TASK_TRIAGE_H
#define TASK_TRIAGE_H

#include "pool/pool.h"

/* The pool's `triage.review`. */
weir_time triage_review(weir_pool *pool);

/* Call before a pool's first task. */
static inline void triage_prepare(weir_pool *pool)
{
    if (UNLIKELY(!atomic_get(&pool->triage.review, RELAXED)))
        atomic_set(&pool->triage.review, triage_review, RELAXED);
}

#endif
