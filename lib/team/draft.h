/* draft.h: starts a roll call's job on spare threads, where free workers are too few.
 * Every thread is reserved before any is sent the job, so either all start or none does. */
#ifndef TEAM_DRAFT_H
#define TEAM_DRAFT_H

#include "helpers/roll.h"

/* Their answers have no rank. Returns 0, -ENOMEM, or -EAGAIN for want of threads. */
int draft_threads(struct scheduler *scheduler, const struct roll_job *job, int count);

#endif
