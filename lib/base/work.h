/* work.h: a task, as the scheduler sees it. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include "platform/list.h"

#include <weir.h>

struct worker;

struct work {
    struct link link; /* for whichever list holds it */
    /* A non-zero refusal says why it must end without starting. */
    void (*run)(struct work *work, struct worker *worker, int refusal);
    struct wait_group *wait_group; /* its group's count, or NULL */
    struct credit *lender;         /* set if it was admitted above capacity */
};

/* Queues work on the caller's own deque if it is one of the pool's workers, else in the injector.
 */
void work_enqueue(weir_pool *pool, struct work *work, weir_priority priority);

#endif
