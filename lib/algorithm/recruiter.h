/* recruiter.h: brings free workers to a piece of work whose need for them comes and goes.
 *
 * Any lane may call for one more, and a lane with nothing to do simply returns. The caller is a
 * lane too. Once it has returned it waits for the rest as a join does, so it helps with whatever
 * they fork, and can itself answer a later call. */
#ifndef ALGORITHM_RECRUITER_H
#define ALGORITHM_RECRUITER_H

#include "forkjoin/fork_queue.h"

struct recruiter {
    /* Set these three first. The lock guards the rest. `lane` is called with it held, and must
     * return with it held. */
    struct lock *lock;
    void (*lane)(struct recruiter *recruiter);
    int most_lanes;

    struct list lanes;
    int lane_count; /* with the offer, from when it is made until its taker has the lock */
    bool has_offer, is_joining;
    struct fork_queue *offered_on;
    struct offer offer;
    weir_job join;
    /* The offer seems to come from under the join, which is what lets the caller take it. */
    struct context context;
    struct theft theft;
};

/* Call during a visit, without the lock. Returns once every lane has. */
void recruiter_run(struct recruiter *recruiter);
/* For a lane. Offers one more, unless there are enough, or one is on offer. Then unlocks. */
void recruiter_unlock_and_call(struct recruiter *recruiter);
/* Needs the lock. Takes back the offer, unless a thief has it. */
void recruiter_withdraw(struct recruiter *recruiter);

#endif
