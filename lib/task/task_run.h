/* task_run.h: what a pool's thread calls to run a task. */
#ifndef TASK_TASK_RUN_H
#define TASK_TASK_RUN_H

#include "base/work.h"

/* Every task's work.run. */
void task_run(struct work *work, struct pool_thread *self, int refusal);

#endif
