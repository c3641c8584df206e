/* monitor.h: the one thread of a pool that watches the others. It runs none of the program's code.
 *
 * It looks every few milliseconds while any worker is busy, and parks for good while the pool is
 * idle. It lends out workers (lend.h), frees the concurrency slots of blocked external threads,
 * wakes a worker for a loop that did not, starts and joins spare threads, and follows the CPU mask
 * and quota. */
#ifndef MONITOR_MONITOR_H
#define MONITOR_MONITOR_H

#include "workers/scheduler.h"

typedef void errand_fn(struct scheduler *scheduler);

/* Returns 0 or a negative errno. */
int monitor_start(struct scheduler *scheduler);
/* The scheduler must be stopping. Does nothing if the monitor never started. */
void monitor_join(struct scheduler *scheduler);
/* Call once no thread can alert it. */
void monitor_destroy(struct scheduler *scheduler);
/* Lets only this many workers take new work, or fewer if the host allows fewer. */
void monitor_set_active(struct scheduler *scheduler, int active);

/* Has the monitor call this soon, unless it is stopping. Every caller must pass the same. */
void monitor_send_errand(struct scheduler *scheduler, errand_fn *errand);

#endif
