/* threads.h: starts a pool's threads, within their bounds, and joins those that have ended.
 *
 * The first threads, one for each worker, last as long as the pool. The rest are spare threads,
 * which start on demand, and end once they have had nothing to do for a while.
 *
 * The program may fix how many spare threads there can be. If not, their bound starts at
 * FIRST_SPARE_BOUND, doubles while work lacks a thread and few come free, and falls as they end.
 * The system's limits always hold (base/ration.h).
 *
 * Blocking calls have a limit of their own. If no spare thread may be had for them, one starts all
 * the same. It has no number, runs no hook, and ends after its first job.
 *
 * A thread inherits its starter's nice value and policy, and may not be allowed to improve on them.
 * So one that differs from the pool's creator leaves the starting to the monitor. */
#ifndef WORKERS_THREADS_H
#define WORKERS_THREADS_H

#include "workers/scheduler.h"

/* A team's member is held only to a bound that the program has fixed. The last two are for blocking
 * calls, and the last is not even held to the ration. */
enum purpose { FOR_IDLE_WORKER, FOR_JOB, FOR_MEMBER, FOR_SERVER, FOR_VITAL_SERVER };

/* Makes a record for each worker, and gives it that worker. False if memory is short. */
bool threads_prepare(struct scheduler *scheduler);
/* Starts those threads. Returns 0, or a negative errno with some of them perhaps running. */
int threads_start_first(struct scheduler *scheduler);
/* Reserves a free thread, which it starts if none is parked. NULL if none can be had now. */
struct pool_thread *threads_reserve_free(struct scheduler *scheduler);
/* The same for running code that will not ask again: it tries the system afresh, and may wait for
 * the monitor. */
struct pool_thread *threads_insist(struct scheduler *scheduler, enum purpose purpose);
/* For the monitor, when it has been hurried. */
void threads_answer_requests(struct scheduler *scheduler);
/* Starts a thread with an idle worker, if one needs waking. False if it has not. */
bool threads_start_for_idle_worker(struct scheduler *scheduler);
/* A thread's last act. */
void threads_note_end(struct pool_thread *self);
/* For the monitor: joins the threads that have ended, and moves the bound. */
void threads_review(struct scheduler *scheduler, weir_time now);
/* Joins every thread. The scheduler must be stopping, and the monitor gone. */
void threads_join_all(struct scheduler *scheduler);
void threads_destroy(struct scheduler *scheduler);

/* NULL if memory is short. */
struct pool_thread *threads_take_guest_record(struct scheduler *scheduler);
void threads_return_guest_record(struct pool_thread *record);

void threads_raise_bound(struct scheduler *scheduler, int bound);

/* For work that the program has asked to run `limit` at a time, each on a thread. */
static inline void threads_allow_for_limit(struct scheduler *scheduler, int limit)
{
    if (UNLIKELY(limit > FIRST_SPARE_BOUND) && limit != WEIR_UNBOUNDED &&
        limit > atomic_get(&scheduler->threads.bound, RELAXED))
        threads_raise_bound(scheduler, limit);
}

/* Call as a thread's job ends. Each thread counts once in a period of shortage. */
static inline void threads_note_free(struct pool_thread *self)
{
    struct threads *threads = &self->scheduler->threads;
    unsigned period = atomic_get(&threads->period, RELAXED);
    if (UNLIKELY(period != self->freed_in_period)) {
        self->freed_in_period = period;
        (void)atomic_add(&threads->came_free, 1, RELAXED);
    }
}

#endif
