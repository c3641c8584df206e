/* fork.c: puts a deferred offer on its queue. */
#include "forkjoin/fork.h"

/* The lock keeps the owner from withdrawing the offer, and so keeps its context alive. */
NOINLINE void offer_hurry(struct fork_queue *fork_queue, struct offer *offer)
{
    if (deferred_offer(fork_queue) != offer)
        return;
    lock_acquire(&fork_queue->lock);
    /* Acquire: pairs with offer_defer(). */
    uintptr_t taken =
        deferred_offer(fork_queue) == offer
            ? atomic_swap(&fork_queue->deferred, 0, ACQUIRE) & ~(uintptr_t)DEFERRAL_SEEN
            : 0;
    if (taken) {
        /* The owner may just have deferred another, which then only goes out early. */
        offer = (struct offer *)taken;
        fork_queue_append_offer(fork_queue, offer);
        fork_announce(fork_queue, ((const struct context *)offer->job.context_)->theft);
    }
    lock_release(&fork_queue->lock);
}
