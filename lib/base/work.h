/* work.h: a task, as the scheduler sees it. */
#ifndef BASE_WORK_H
#define BASE_WORK_H

#include "platform/list.h"

#include <weir.h>

struct pool_thread;

struct work {
    struct link link; /* for whichever list holds it */
    /* A non-zero refusal says why it must end without starting. */
    void (*run)(struct work *work, struct pool_thread *thread, int refusal);
    weir_fn *fn;                   /* the program's function that it will call */
    struct wait_group *wait_group; /* its group's count, or NULL */
    struct credit *lender;         /* set if it was admitted above capacity */
    signed char priority;          /* a weir_priority */
};

#endif
