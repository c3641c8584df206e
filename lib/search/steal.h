/* steal.h: takes work from other workers and threads. Most of these need a worker.
 *
 * A look at every worker would cost a large machine microseconds, and slow those that it looks at.
 * So one look covers only a few in the worker's steal order, unless the
 * thread has set `looks_everywhere`. It also passes over a victim that another thief is at, unless
 * the thread `insists`, as the last searcher must. */
#ifndef SEARCH_STEAL_H
#define SEARCH_STEAL_H

#include "workers/scheduler.h"

/* Takes a job of one of these kinds. */
enum { STEAL_FORK = 1, STEAL_TASK = 2 };
bool steal_job(struct pool_thread *self, unsigned kinds, struct find *find);
/* Forces another thread's private forks public. Returns whether there were any. */
bool steal_rescue(struct pool_thread *self);
/* Makes the next look cover other workers. */
void steal_move_on(struct pool_thread *self);

/* These two need no worker, and look everywhere. The first takes only forks of WEIR_HIGH work. */
bool steal_urgent_fork(struct pool_thread *self, struct find *find);
bool steal_any_task(struct pool_thread *self, struct find *find);

#endif
