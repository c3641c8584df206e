/* find.h: the order in which a thread looks for its next job. */
#ifndef SEARCH_FIND_H
#define SEARCH_FIND_H

#include "workers/scheduler.h"

/* Looks once. With no worker, a thread finds only its own fibers and its mail, and the urgent work
 * that it has been sent to overtake for. */
bool find_job(struct pool_thread *self, struct find *find);

#endif
