/* scheduler_setup.h: makes, starts, stops and frees a scheduler. */
#ifndef POOL_SCHEDULER_SETUP_H
#define POOL_SCHEDULER_SETUP_H

#include "workers/scheduler.h"

/* The scheduler must be zeroed but for its placement, options, hook context, signal mask,
 * follows_host and callbacks. Returns 0 or a negative errno, after which some threads may be
 * running. */
int scheduler_start(struct scheduler *scheduler);
/* Joins every thread. No task may be left. */
void scheduler_stop(struct scheduler *scheduler);
/* Calls `end` on the activity of each external thread's record. */
void scheduler_destroy(struct scheduler *scheduler, void (*end)(struct activity *activity));

#endif
