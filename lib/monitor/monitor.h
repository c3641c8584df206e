/* monitor.h: the one thread of a pool that watches the others. It runs none of the program's code.
 *
 * It looks every few milliseconds while any worker is busy, and parks for good while the pool is
 * idle. It takes workers from blocked threads and has urgent work overtake (oversight.h), excuses
 * blocked external threads (workers/forks.h), wakes a worker for a loop that did not, moves
 * pins, bounds and joins spare threads, follows the CPU mask and quota, and keeps the pool's
 * clocks. */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include "workers/scheduler.h"

/* Returns 0 or a negative errno. */
int monitor_start(struct scheduler *scheduler);
/* The scheduler must be stopping. Does nothing if the monitor never started. */
void monitor_join(struct scheduler *scheduler);
/* Call once no thread can alert it. */
void monitor_destroy(struct scheduler *scheduler);
/* Lets only this many workers take new work, or fewer if the host allows fewer. */
void monitor_set_active(struct scheduler *scheduler, int active);

#endif
