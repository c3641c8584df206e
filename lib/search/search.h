/* search.h: what a thread does when it has found nothing: it spins, and then it parks. */
#ifndef SEARCH_SEARCH_H
#define SEARCH_SEARCH_H

#include "workers/scheduler.h"

/* False if the caller must look again, because something has changed or the thread has retired. */
bool search_for_job(struct pool_thread *self, struct find *find);

#endif
