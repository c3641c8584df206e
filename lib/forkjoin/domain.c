/* domain.c: looks over all of a pool's fork queues. */
#include "forkjoin/domain.h"

#include "queue/fork_queue.h"

static bool fork_queue_is_visible(struct fork_queue *fork_queue)
{
    return fork_queue_state(fork_queue) & (FORK_QUEUE_HAS_JOBS | FORK_QUEUE_REQUESTED);
}

/* The registry comes first, because a thread that picks up a worker leaves the registry last. */
enum fork_outlook domain_look_for_forks(struct fork_domain *domain)
{
    enum fork_outlook outlook = FORKS_NONE;
    if (!domain_allows_theft(domain))
        return outlook;
    for (struct fork_queue *queue = registry_first(&domain->registry); queue;
         queue = registry_next(queue)) {
        if (!fork_queue_is_visible(queue))
            continue;
        if (!fork_queue_needs_slot(queue))
            return FORKS_NEED_NO_SLOT;
        outlook = FORKS_NEED_SLOT;
    }
    for (int index = 0; outlook == FORKS_NONE && index < domain->worker_count; index++) {
        if (fork_queue_is_visible(domain_worker_queue(domain, index)))
            outlook = FORKS_NEED_SLOT;
    }
    return outlook;
}

bool domain_has_free_slot(struct fork_domain *domain)
{
    if (concurrency_slot_is_free(&domain->slots))
        return true;
    /* The external threads that hold the slots may be blocked. */
    idle_alert_monitor(domain->idle);
    return false;
}

bool domain_has_work(struct fork_domain *domain)
{
    enum fork_outlook outlook = domain_look_for_forks(domain);
    return outlook == FORKS_NEED_NO_SLOT ||
           (outlook == FORKS_NEED_SLOT && domain_has_free_slot(domain));
}

/* With a compare-and-swap, workers that came together would each fail once for every other. */
bool domain_take_slot(struct fork_domain *domain)
{
    if (atomic_get(&domain->slots.free, RELAXED) <= 0)
        return false;
    if (concurrency_slot_seize(&domain->slots))
        return true;
    domain_release_slot(domain);
    return false;
}

void domain_release_slot(struct fork_domain *domain)
{
    if (concurrency_slot_release(&domain->slots) && idle_needs_waking(idle_observe(domain->idle)) &&
        domain_look_for_forks(domain) != FORKS_NONE)
        idle_wake_one(domain->idle);
}
