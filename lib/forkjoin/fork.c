/* fork.c: tells idle workers, and joiners that could help, of a fork that has become public. */
#include "forkjoin/fork.h"

#include "base/thread.h"
#include "forkjoin/domain.h"

static void fork_wake_joiners(struct fork_queue *fork_queue, const struct theft *theft)
{
    for (int hops = 0; theft && theft->domain == fork_queue->domain && hops < LEAPFROG_REACH;
         hops++) {
        if (atomic_get(&theft->join->state_, RELAXED) & JOB_PARKED) {
            /* Release: pairs with join_hint(), for an external thread's fork queue that is new. */
            atomic_set(&theft->join->links_[JOB_HINT], fork_queue, RELEASE);
            FAULT_POINT(hint_joiner, thread_unpark(theft->joiner));
        }
        theft = theft->outer;
    }
}

NOINLINE void fork_announce(struct fork_queue *fork_queue, const struct theft *theft)
{
    struct fork_domain *domain = fork_queue->domain;
    /* The fence in here also pairs with the one in join_park(). */
    if (idle_needs_waking(idle_observe(domain->idle)) && domain_allows_theft(domain) &&
        (!fork_queue_needs_slot(fork_queue) || domain_has_free_slot(domain)))
        idle_wake_one(domain->idle);
    if (atomic_get(&domain->parked_joiners, RELAXED) > 0)
        fork_wake_joiners(fork_queue, theft);
}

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
