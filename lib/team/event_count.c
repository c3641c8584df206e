/* event_count.c: see event_count.h. */
#include "team/event_count.h"

#include "base/spinner.h"
#include "wait/wake.h"

NOINLINE void event_count_wake(struct event_count *count)
{
    struct waiter *chain = NULL;
    lock_acquire(&count->lock);
    (void)atomic_and(&count->word, ~(uint64_t)EVENT_COUNT_HAS_WAITERS, RELAXED);
    waiters_claim_all(&count->waiters, 0, &chain);
    lock_release(&count->lock);
    waiters_resume(chain);
}

bool event_count_spin(struct event_count *count, uint64_t target)
{
    struct spin spin = spin_begin_in_team(&current_thread->spinner);
    while (!event_count_has_reached(count, target)) {
        if (!spin_continues_in_team(&spin))
            return spin_end_in_team(&spin, false);
    }
    return spin_end_in_team(&spin, true);
}

bool event_count_prepare_to_park(struct event_count *count, uint64_t target)
{
    lock_acquire(&count->lock);
    /* Relaxed: the caller looks again with event_count_has_reached(). */
    if (atomic_or(&count->word, EVENT_COUNT_HAS_WAITERS, RELAXED) / EVENT_COUNT_STEP < target)
        return true;
    lock_release(&count->lock);
    return false;
}
