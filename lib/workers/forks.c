/* forks.c: see forks.h. */
#include "workers/forks.h"

#include "hardware/placement.h"

/* How many more workers are idle than external threads compute. */
static int forks_idle_surplus(struct scheduler *scheduler)
{
    return (int)idle_sleeping(idle_word(scheduler)) - forks_externals(scheduler);
}

/* The displaced worker is the one on the CPU of the latest external thread. It cannot run there,
 * and so counts as idle even before it has parked. */
bool forks_may_help(struct scheduler *scheduler, const struct worker *worker)
{
    int displaced = atomic_get(&scheduler->externals.displaced, RELAXED);
    int externals = forks_externals(scheduler), is_other = worker->index != displaced;
    return externals <= is_other ||
           forks_idle_surplus(scheduler) + (is_other && scheduler_holder(scheduler, displaced)) >=
               0;
}

/* Whether a worker may be woken for the forks of a thread that computes. */
static bool forks_may_wake(struct scheduler *scheduler)
{
    ATOMIC(bool) *flag = &scheduler->externals.keep_a_worker_idle;
    if (forks_externals(scheduler) == 0 || forks_idle_surplus(scheduler) > 0)
        return true;
    if (!atomic_get(flag, SEQ_CST)) {
        FAULT_POINT(note_idle_worker, atomic_set(flag, true, SEQ_CST));
        idle_alert_monitor(scheduler); /* the external threads may be blocked */
    }
    return forks_externals(scheduler) == 0 || forks_idle_surplus(scheduler) > 0;
}

static bool fork_queue_is_visible(struct fork_queue *queue, void *unused)
{
    (void)unused;
    return fork_queue_state(queue) & (FORK_QUEUE_HAS_JOBS | FORK_QUEUE_REQUESTED);
}

bool forks_are_visible(struct scheduler *scheduler)
{
    return forks_try_all(scheduler, fork_queue_is_visible, NULL);
}

bool forks_need_worker(struct scheduler *scheduler)
{
    if (!forks_are_visible(scheduler))
        return false;
    if (forks_may_wake(scheduler))
        return true;
    struct fork_queue *queue = registry_first(&scheduler->registry);
    while (queue && (!fork_queue_is_visible(queue, NULL) || fork_queue_owner_computes(queue)))
        queue = registry_next(queue);
    return queue != NULL;
}

void forks_add_external(struct scheduler *scheduler)
{
    int nearest = placement_nearest_worker(scheduler->placement);
    (void)atomic_add(&scheduler->externals.computing, 1, RELAXED);
    atomic_set(&scheduler->externals.displaced,
               nearest >= 0 && nearest < scheduler_active(scheduler) ? nearest : 0, RELAXED);
}

void forks_remove_externals(struct scheduler *scheduler, int count)
{
    ATOMIC(bool) *flag = &scheduler->externals.keep_a_worker_idle;
    (void)atomic_sub(&scheduler->externals.computing, count, SEQ_CST);
    if (LIKELY(!atomic_get(flag, FAULT_POINT(idle_worker_noted, SEQ_CST))))
        return;
    atomic_set(flag, false, SEQ_CST);
    if (idle_needs_waking(idle_observe(scheduler)) && forks_need_worker(scheduler))
        idle_wake_one(scheduler);
}

static void fork_wake_joiners(struct fork_queue *fork_queue, const struct theft *theft)
{
    for (int hops = 0; theft && theft->scheduler == fork_queue->scheduler && hops < JOINER_REACH;
         hops++, theft = theft->outer) {
        if (atomic_get(&theft->join->state_, RELAXED) & JOB_PARKED) {
            /* Release: pairs with join_hint(), for an external thread's fork queue that is new. */
            atomic_set(&theft->join->links_[JOB_HINT], fork_queue, RELEASE);
            FAULT_POINT(hint_joiner, thread_unpark(theft->joiner));
        }
    }
}

NOINLINE void fork_announce(struct fork_queue *fork_queue, const struct theft *theft)
{
    struct scheduler *scheduler = fork_queue->scheduler;
    /* The fence in here also pairs with the one in join_park(). */
    if (idle_needs_waking(idle_observe(scheduler)) && forks_allow_theft(scheduler) &&
        (!fork_queue_owner_computes(fork_queue) || forks_may_wake(scheduler)))
        idle_wake_one(scheduler);
    if (atomic_get(&scheduler->parked_forkers, RELAXED) > 0)
        fork_wake_joiners(fork_queue, theft);
}
