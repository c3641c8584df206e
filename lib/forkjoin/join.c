/* join.c: waits for a stolen job by leapfrogging. The joiner runs only jobs that descend from the
 * one it waits for, so nothing unrelated happens in the middle of its caller. */
#include "forkjoin/fork.h"
#include "wait/executor.h"
#include "wait/waiter.h"

struct joiner {
    weir_job *join;
    struct fork_queue *fork_queue;
    const struct theft *theft;
    struct stolen_job found;
};

static unsigned join_state(weir_job *join)
{
    /* Acquire: pairs with join_complete(). */
    return atomic_get(&join->state_, ACQUIRE);
}

static bool join_needs_thread(unsigned state)
{
    return !(state & (JOB_DONE | JOB_SUSPENDED));
}

static struct fork_queue *join_hint(weir_job *join)
{
    /* Acquire: pairs with theft_run() and fork_wake_joiners(). */
    return atomic_get(&join->links_[JOB_HINT], ACQUIRE);
}

static void joiner_point_at(struct joiner *joiner, struct fork_queue *thief)
{
    /* Release: pairs with the load in join_look(), passing on what join_hint() acquired. */
    if (atomic_get(&joiner->fork_queue->waits_on, RELAXED) != thief)
        atomic_set(&joiner->fork_queue->waits_on, thief, RELEASE);
}

static bool join_try_fork_queue(struct joiner *joiner, struct fork_queue *fork_queue, bool certain)
{
    return fork_queue_has_job(fork_queue) &&
           fork_queue_steal(fork_queue, joiner->join, theft_depth(joiner->theft), certain,
                            &joiner->found);
}

static bool join_insist_on(struct fork_queue *fork_queue, void *joiner)
{
    return join_try_fork_queue(joiner, fork_queue, true);
}

/* Tries the thief's fork queue, then that of the thief it waits for, and so on. */
static bool join_look(struct joiner *joiner, bool certain)
{
    struct fork_queue *fork_queue = join_hint(joiner->join);
    joiner_point_at(joiner, fork_queue);
    if (!forks_allow_theft(joiner->fork_queue->scheduler))
        return false;
    for (int hops = 0; fork_queue && hops < JOINER_REACH; hops++) {
        if ((fork_queue_state(fork_queue) & FORK_QUEUE_REQUESTED) &&
            fork_queue_rescue(fork_queue, certain))
            fork_announce(fork_queue, NULL);
        if (join_try_fork_queue(joiner, fork_queue, certain))
            return true;
        /* Acquire: pairs with joiner_point_at(). */
        fork_queue = atomic_get(&fork_queue->waits_on, ACQUIRE);
    }
    return false;
}

static bool join_spin(struct joiner *joiner)
{
    struct thread *thread = joiner->fork_queue->owner;
    if (!thread || !joiner->fork_queue->scheduler->most_spinners)
        return false;
    struct spin spin = spin_begin(&thread->spinner);
    bool found = join_look(joiner, false), has_budget = true;
    while (!found && has_budget && join_needs_thread(join_state(joiner->join))) {
        has_budget = spin_continues(&spin);
        found = join_look(joiner, false);
    }
    (void)spin_end(&spin, found || has_budget);
    return found;
}

static bool join_park(struct joiner *joiner)
{
    ATOMIC(unsigned) *parked = &joiner->fork_queue->scheduler->parked_forkers;
    bool found = false;
    (void)atomic_add(parked, 1, RELAXED);
    if (join_needs_thread(atomic_or(&joiner->join->state_, JOB_PARKED, SEQ_CST))) {
        atomic_fence(); /* pairs with fork_announce() */
        /* What was announced before now may lie with a thief that no hint leads to. */
        found = join_look(joiner, true) ||
                forks_try_all(joiner->fork_queue->scheduler, join_insist_on, joiner);
        if (!found)
            thread_park(joiner->fork_queue->owner, WEIR_FOREVER);
    }
    (void)atomic_and(&joiner->join->state_, (unsigned short)~JOB_PARKED, RELAXED);
    (void)atomic_sub(parked, 1, RELAXED);
    return found;
}

static NOINLINE void join_suspend(weir_job *join)
{
    struct waiter waiter;
    waiter_init(&waiter, WAIT_FORK, join);
    join->links_[JOB_WAITER] = &waiter;
    /* Release and acquire: pairs with join_complete(). */
    if (!(atomic_or(&join->state_, JOB_AWAITED, ACQ_REL) & JOB_DONE))
        (void)waiter_park(&waiter, WEIR_FOREVER);
}

static bool join_search(struct joiner *joiner)
{
    struct executor *executor = current_executor();
    if (executor)
        (void)executor_switch_mode(executor, MODE_STEALING);
    bool found =
        join_spin(joiner) || (join_needs_thread(join_state(joiner->join)) && join_park(joiner));
    if (executor)
        (void)executor_switch_mode(executor, MODE_BUSY);
    return found;
}

static void join_help(struct joiner *joiner)
{
    if (!joiner->fork_queue->external)
        executor_note_steal(current_executor());
    joiner_point_at(joiner, NULL);
    theft_run(joiner->fork_queue, joiner->found);
}

void join_wait(weir_job *join)
{
    const struct context *context = context_current();
    struct joiner joiner = {
        .join = join, .fork_queue = context->fork_queue, .theft = context->theft};
    int saved_errno = errno;
    while (join_needs_thread(join_state(join))) {
        if (join_search(&joiner))
            join_help(&joiner);
    }
    joiner_point_at(&joiner, NULL);
    if (!(join_state(join) & JOB_DONE))
        join_suspend(join);
    errno = saved_errno;
}

void join_complete(weir_job *join, struct thread *joiner)
{
    /* Release: pairs with join_state(). Acquire: pairs with join_suspend(). */
    unsigned state = atomic_or(&join->state_, JOB_DONE, SEQ_CST);
    if (state & JOB_AWAITED) {
        struct waiter *waiter = join->links_[JOB_WAITER];
        (void)waiter_claim(waiter, 0);
        waiter_resume(waiter);
    } else if (state & JOB_PARKED) {
        thread_unpark(joiner);
    }
}
