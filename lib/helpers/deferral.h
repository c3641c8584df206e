/* deferral.h: an offer that is probably not needed, and so is kept from thieves for now.
 *
 * It lies beside its owner's fork queue, where nobody looks but the monitor. It is put on the queue
 * when its owner waits, or when a lane finds that it is needed after all, or when the monitor sees
 * it twice running. So a wrong guess costs time, and never progress. A queue has room for one. */
#ifndef HELPERS_DEFERRAL_H
#define HELPERS_DEFERRAL_H

#include "forkjoin/fork.h"

/* For the queue's owner. An offer that was deferred before goes on the queue. */
void offer_defer(struct fork_queue *fork_queue, struct offer *offer);
/* True if it was still deferred. */
bool offer_take_back(struct fork_queue *fork_queue, struct offer *offer);
/* For the owner. If it is still deferred, the monitor forgets that it has seen it. */
void offer_renew(struct fork_queue *fork_queue, struct offer *offer);
/* For the monitor. Returns whether the queue has a deferred offer that it must look at again. */
bool deferral_watch(struct fork_queue *fork_queue);

#endif
