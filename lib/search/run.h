/* run.h: the life of one of a pool's threads. */
#ifndef SEARCH_RUN_H
#define SEARCH_RUN_H

#include "platform/coroutine.h"

/* The thread's entry, which takes its struct pool_thread. */
void *run_thread(void *arg);
/* The entry of each of its fibers. */
void run_on_fiber(struct coroutine *coroutine);

#endif
