/* lend.h: how the monitor finds threads that keep a worker from its work, and takes the worker
 * away. */
#ifndef MONITOR_LEND_H
#define MONITOR_LEND_H

#include "workers/scheduler.h"

/* Looks at every thread that holds a worker, is shared or expects mail. `look` counts the calls.
 * Returns whether it has moved a worker. */
bool lend_workers(struct scheduler *scheduler, uint64_t look, weir_time now);
/* Starts a thread for an idle worker that has work and none to carry it. */
void lend_supply_thread(struct scheduler *scheduler);

#endif
