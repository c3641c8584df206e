/* threads.h: starts a pool's threads, within their bound, and joins those that have ended.
 *
 * The first threads, one for each worker, last as long as the pool. The rest are spare threads,
 * which start on demand, and end once they have had nothing to do for a while. */
#ifndef WORKERS_THREADS_H
#define WORKERS_THREADS_H

#include "workers/scheduler.h"

/* Makes a record for each worker, and gives it that worker. False if memory is short. */
bool threads_prepare(struct scheduler *scheduler);
/* Starts those threads. Returns 0, or a negative errno with some of them perhaps running. */
int threads_start_first(struct scheduler *scheduler);
/* Reserves a free thread, which it starts if none is parked. NULL if none can be had. */
struct pool_thread *threads_reserve_free(struct scheduler *scheduler);
/* A thread's last act. */
void threads_note_end(struct pool_thread *self);
/* For the monitor: joins the threads that have ended, so that their records can be used again. */
void threads_reap(struct scheduler *scheduler);
/* Joins every thread. The scheduler must be stopping, and the monitor gone. */
void threads_join_all(struct scheduler *scheduler);
void threads_destroy(struct scheduler *scheduler);

#endif
