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
            thread_unpark(theft->joiner);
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
