/* deferral.c: see deferral.h. */
#include "helpers/deferral.h"

void offer_defer(struct fork_queue *fork_queue, struct offer *offer)
{
    struct scheduler *scheduler = fork_queue->scheduler;
    fork_publish_deferred(fork_queue);
    /* Release: pairs with offer_hurry(). The offer, then the flag: the monitor clears the flag, and
     * then looks for offers. */
    atomic_set(&fork_queue->deferred, (uintptr_t)offer, SEQ_CST);
    if (UNLIKELY(!atomic_get(&scheduler->wants_watch, SEQ_CST))) {
        atomic_set(&scheduler->wants_watch, true, SEQ_CST);
        idle_alert_monitor(scheduler);
    }
}

bool offer_take_back(struct fork_queue *fork_queue, struct offer *offer)
{
    uintptr_t word = atomic_get(&fork_queue->deferred, RELAXED);
    while ((word & ~(uintptr_t)DEFERRAL_SEEN) == (uintptr_t)offer) {
        if (atomic_cas(&fork_queue->deferred, &word, 0, RELAXED))
            return true;
    }
    return false;
}

void offer_renew(struct fork_queue *fork_queue, struct offer *offer)
{
    uintptr_t seen = (uintptr_t)offer | DEFERRAL_SEEN;
    if (atomic_get(&fork_queue->deferred, RELAXED) == seen)
        (void)atomic_cas(&fork_queue->deferred, &seen, (uintptr_t)offer, RELAXED);
}

bool deferral_watch(struct fork_queue *fork_queue)
{
    uintptr_t word = atomic_get(&fork_queue->deferred, SEQ_CST);
    if (FAULT_POINT(offer_seen, word & DEFERRAL_SEEN)) {
        offer_hurry(fork_queue, (struct offer *)(word - DEFERRAL_SEEN));
        return false;
    }
    return word && atomic_cas(&fork_queue->deferred, &word, word | DEFERRAL_SEEN, RELAXED);
}
