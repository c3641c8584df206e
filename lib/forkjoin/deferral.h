/* deferral.h: an offer that is probably not needed, and so is kept from thieves for now.
 *
 * It lies beside its owner's fork queue, where nobody looks but the monitor. It is put on the queue
 * when its owner waits, or when a lane finds that it is needed after all, or when the monitor sees
 * it twice running. So a wrong guess costs time, and never progress. A queue has room for one. */
#ifndef FORKJOIN_DEFERRAL_H
#define FORKJOIN_DEFERRAL_H

#include "forkjoin/fork_queue.h"

/* For the queue's owner. An offer that was deferred before goes on the queue. */
void offer_defer(struct fork_queue *fork_queue, struct offer *offer);
/* True if it was still deferred. */
bool offer_take_back(struct fork_queue *fork_queue, struct offer *offer);
/* For the owner. If it is still deferred, the monitor forgets that it has seen it. */
void offer_renew(struct fork_queue *fork_queue, struct offer *offer);
/* Puts it on the queue, if it is still deferred. The offer need no longer exist. */
void offer_hurry(struct fork_queue *fork_queue, struct offer *offer);
/* For the monitor. Returns whether the queue has a deferred offer that it must look at again. */
bool deferral_watch(struct fork_queue *fork_queue);

/* Added to the address of an offer that the monitor has seen. */
enum { DEFERRAL_SEEN = 1 };

static inline struct offer *deferred_offer(struct fork_queue *fork_queue)
{
    return (struct offer *)(atomic_get(&fork_queue->deferred, RELAXED) & ~(uintptr_t)DEFERRAL_SEEN);
}

/* For the owner, before it waits or leaves the pool. */
static inline void deferral_end(struct fork_queue *fork_queue)
{
    struct offer *offer = deferred_offer(fork_queue);
    if (UNLIKELY(offer))
        offer_hurry(fork_queue, offer);
}

#endif
