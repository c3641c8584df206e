/* gathering.c: see gathering.h. */
#include "search/gathering.h"

static struct pool_thread *gathering_gatherer(struct sharing *sharing)
{
    /* Acquire: pairs with gathering_begin(). Its record may be new. */
    return atomic_get(&sharing->gatherer, ACQUIRE);
}

static bool thread_suits_partners(struct pool_thread *thread)
{
    struct executor *executor = &thread->executor;
    return atomic_get(&executor->load, RELAXED) == 0 &&
           (pool_thread_suspended(thread) == 0 || executor_has_partners(executor)) &&
           !executor_jobs_compute(executor) && !pool_thread_is_held_up(thread);
}

static bool gatherer_has_room(struct sharing *sharing, struct pool_thread *gatherer)
{
    uint64_t partners = atomic_get(&gatherer->executor.partners, RELAXED) +
                        atomic_get(&gatherer->expected_mail, RELAXED) * ONE_PARTNER;
    return atomic_get(&sharing->gatherer, RELAXED) == gatherer && thread_suits_partners(gatherer) &&
           partners < atomic_get(&sharing->fill, RELAXED);
}

/* Reserves it if its latest task has had its first turn, and the turn of this number is over too.
 * Several threads may be watching. */
static bool gatherer_reserve_after(struct sharing *sharing, struct pool_thread *gatherer,
                                   unsigned turn)
{
    struct executor *executor = &gatherer->executor;
    if (!executor_has_partners(executor) || atomic_get(&executor->step_began, RELAXED) ||
        (executor_is_in_turn(executor, turn) && safepoint_is_entered(&executor->safepoint)) ||
        pool_thread_expects_mail(gatherer) || !lock_try_if_free(&sharing->lock))
        return false;
    /* It can leave the shared threads only under this lock. */
    bool reserves = pool_thread_is_shared(gatherer) && !pool_thread_expects_mail(gatherer);
    if (reserves)
        mail_reserve(gatherer);
    lock_release(&sharing->lock);
    return reserves;
}

/* The gatherer may have to wake and to map stacks, perhaps on the caller's own CPU. */
static bool gatherer_watch(struct sharing *sharing, struct pool_thread *gatherer)
{
    unsigned turn = atomic_get(&gatherer->executor.turn.number, RELAXED);
    for (weir_time start = clock_rough(); gatherer_has_room(sharing, gatherer); os_thread_yield()) {
        if (gatherer_reserve_after(sharing, gatherer, turn))
            return true;
        if (rough_elapsed(start, clock_rough(), SLOW_WAKE_TIME))
            break;
    }
    /* Tasks that never wait for a partner must not lose a watch each. */
    if (!executor_has_partners(&gatherer->executor))
        atomic_set(&sharing->last_vain_watch, clock_rough(), RELAXED);
    return false;
}

/* Each run of tasks is longer than the thread's last, so a long ring seldom crosses threads. */
static void gathering_begin(struct sharing *sharing, struct pool_thread *self)
{
    uint64_t partners = atomic_get(&self->executor.partners, RELAXED);
    atomic_set(&sharing->fill, 2 * partners + (uint64_t)MOST_PARTNERS * ONE_PARTNER, RELAXED);
    atomic_set(&sharing->gatherer, self, RELEASE); /* pairs with gathering_gatherer() */
}

static struct pool_thread *gathering_choose_when_free(struct sharing *sharing,
                                                      struct pool_thread *self)
{
    /* Others read this cache line, so it is written only if a turn has been timed. */
    if (atomic_get(&self->executor.excused, RELAXED)) {
        atomic_set(&self->executor.computed, 0, RELAXED);
        atomic_set(&self->executor.excused, 0, RELAXED);
    }
    self->executor.has_signalled = false;
    if (!rough_elapsed(atomic_get(&sharing->last_vain_watch, RELAXED), clock_rough(),
                       MONITOR_PERIOD))
        return NULL;
    struct pool_thread *gatherer = gathering_gatherer(sharing);
    if (gatherer && gatherer != self && gatherer_watch(sharing, gatherer))
        return gatherer;
    gathering_begin(sharing, self);
    return NULL;
}

struct pool_thread *gathering_choose(struct pool_thread *self)
{
    struct sharing *sharing = self->scheduler->sharing;
    if (pool_thread_is_free(self))
        return gathering_choose_when_free(sharing, self);
    struct pool_thread *gatherer = gathering_gatherer(sharing);
    if (gatherer == self && !gatherer_has_room(sharing, self))
        atomic_set(&sharing->gatherer, NULL, RELAXED);
    if (gatherer == self || !executor_has_partners(&self->executor) || !thread_suits_partners(self))
        return NULL;
    if (!gatherer || !gatherer_has_room(sharing, gatherer)) {
        gathering_begin(sharing, self);
        return NULL;
    }
    int index = atomic_get(&gatherer->shared_index, RELAXED);
    return index == NOT_SHARED ? NULL : sharing_reserve(sharing, index);
}
