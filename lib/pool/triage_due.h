/* triage_due.h: tells the monitor that tasks which have not started may be in the wrong queue. See
 * task/triage.h. The pool must be alive for each of these calls. */
#ifndef POOL_TRIAGE_DUE_H
#define POOL_TRIAGE_DUE_H

#include "pool/pool.h"

/* For a task that will be cancelled by then. */
void triage_by(weir_pool *pool, weir_time time);
/* For a task that is held, or in a backlog, where the monitor cannot see it without a triage. */
void triage_note_unqueued(weir_pool *pool);

#endif
