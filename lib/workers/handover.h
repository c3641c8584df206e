/* handover.h: how workers pass between threads that are running, and how a parked thread is found
 * for a job. Nothing here counts a thread as searching.
 *
 * A thread whose wait has ended runs at once. If no worker is idle, it gets in line, and a worker
 * that comes free goes to the first in line before it takes new work of the same priority. */
#ifndef WORKERS_HANDOVER_H
#define WORKERS_HANDOVER_H

#include "workers/idle.h"

/* Gives a thread an idle worker, if it has none. Failing that, it gets in line at this priority,
 * which may be NOT_IN_LINE. */
void handover_take_worker(struct pool_thread *thread, int priority);
/* Afterwards nobody gives the thread a worker, though someone may just have. */
void handover_leave_line(struct pool_thread *thread);
/* Makes a thread's worker idle. Look for visible work next. */
void handover_release(struct pool_thread *thread);
/* Gives a thread's worker to the first in line. False if there is nobody. */
bool handover_to_line(struct pool_thread *from);
/* Sees that `to` has a worker: its own, or the idle one whose pin it has unless that is `shunned`,
 * or else the one that `from` has. True if `from` has lost its own. The caller must unpark `to`. */
bool handover_to(struct pool_thread *from, struct pool_thread *to, int shunned);

/* The first in line, or NULL. */
struct pool_thread *handover_first_in_line(struct scheduler *scheduler);
/* How many are in line above this priority, counted up to `most`. */
int handover_count_line_above(struct scheduler *scheduler, int priority, int most);

/* Each reserves a parked thread, or returns NULL: a free one; a free one that is spare; or one with
 * at most `most` fibers. */
struct pool_thread *handover_reserve_free(struct scheduler *scheduler);
struct pool_thread *handover_reserve_spare(struct scheduler *scheduler);
struct pool_thread *handover_reserve_loaded(struct scheduler *scheduler, uint64_t most);

static inline int line_priority(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->idle.line_priority, RELAXED);
}

/* Whether the next worker to come free should take queued work, though threads are in line. */
static inline bool line_has_had_enough(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->idle.line_streak, RELAXED) >= LINE_LONGEST_STREAK;
}

#endif
