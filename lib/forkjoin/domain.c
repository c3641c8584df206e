/* domain.c: looks over all of a pool's fork queues. */
#include "forkjoin/domain.h"

#include "forkjoin/fork_queue.h"

/* An offer that is not yet ripe can be left to the watcher, if there is one. */
static bool fork_queue_is_visible(struct fork_queue *fork_queue, bool is_watched)
{
    unsigned state = fork_queue_state(fork_queue);
    return (state & FORK_QUEUE_REQUESTED) ||
           ((state & FORK_QUEUE_HAS_JOBS) && (!is_watched || fork_queue_has_job(fork_queue)));
}

bool domain_has_visible_fork(struct fork_domain *domain)
{
    bool is_watched = atomic_get(&domain->idle->word, RELAXED) & IDLE_WATCHING;
    if (!domain_allows_theft(domain))
        return false;
    for (struct fork_queue *queue = registry_first(&domain->registry); queue;
         queue = registry_next(queue)) {
        if (fork_queue_is_visible(queue, is_watched))
            return true;
    }
    for (int index = 0; index < domain->worker_count; index++) {
        if (fork_queue_is_visible(domain_worker_queue(domain, index), is_watched))
            return true;
    }
    return false;
}

void domain_release_slot(struct fork_domain *domain)
{
    if (concurrency_slot_release(&domain->slots) && idle_needs_waking(idle_observe(domain->idle)) &&
        domain_has_visible_fork(domain))
        idle_wake_one(domain->idle);
}
