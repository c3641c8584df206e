/* oversight.h: what the monitor does about threads that keep others from their work. */
#ifndef MONITOR_OVERSIGHT_H
#define MONITOR_OVERSIGHT_H

#include "workers/scheduler.h"

/* Looks at every thread that holds a worker, is shared or is first in line. `look` counts the
 * calls. Returns whether it has taken a worker away, or sent a thread to overtake. */
bool oversee_threads(struct scheduler *scheduler, uint64_t look);
/* Finds threads for an idle worker that has work and none to carry it, and for jobs without one. */
void oversight_supply_threads(struct scheduler *scheduler);
/* Whether a thread has mail or a movable wake, which it may be too busy to attend to. */
bool oversight_sees_unattended(struct scheduler *scheduler);

#endif
