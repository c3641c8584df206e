/* job.h: what the private fields of a weir_job mean, once thieves can see it. */
#ifndef QUEUE_JOB_H
#define QUEUE_JOB_H

#include <stdint.h>
#include <weir.h>

/* A public job's state_. */
enum {
    JOB_STOLEN = 1,
    JOB_DONE = 2,
    JOB_SUSPENDED = 4, /* something under it has waited, so its joiner must suspend too */
    JOB_PARKED = 8,    /* the joiner's thread is asleep */
    JOB_AWAITED = 16,  /* the joiner has left a waiter */
    JOB_OFFER = 32,    /* it is part of a struct offer */
    JOB_CLAIM = 64     /* that offer is a claim on a board; so many thieves leave no JOB_HINT */
};
/* What its links_ hold once it is stolen: the joiner's waiter, and the fork queue in which to look
 * for jobs that descend from it. Before, the first two are its place on its own fork queue. */
enum { JOB_WAITER = 0, JOB_HINT = 2 };

/* A job that stands for one more helper on a shared piece of work, which has its own join. */
struct offer {
    weir_job job;
    weir_job *join;
    struct thread *joiner;
    uintptr_t function; /* the program's function that a helper will mostly run */
    bool was_taken;     /* under the lock of the fork queue it was first put on */
};

#endif
