/* freeze.h: holds all of a pool's threads at their safepoints, for the dump. */
#ifndef MONITOR_FREEZE_H
#define MONITOR_FREEZE_H

#include "workers/scheduler.h"

/* False if some thread did not reach its safepoint, as under a debugger. Thaw it either way. */
bool scheduler_freeze(struct scheduler *scheduler);
void scheduler_thaw(struct scheduler *scheduler);

#endif
