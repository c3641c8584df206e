/* waiter.h: the one way to wait. It suspends a fiber, or blocks a thread. wake.h has the other
 * side. */
#ifndef WAIT_WAITER_H
#define WAIT_WAITER_H

#include "base/context.h"
#include "wait/executor.h"
#include "wait/wake.h"

/* The wait cannot be cancelled. */
void waiter_init(struct waiter *waiter, enum wait_reason reason, const void *object);
/* The wait ends if the calling code is cancelled. */
void waiter_init_cancellable(struct waiter *waiter, enum wait_reason reason, const void *object);
/* Returns what it was claimed with: 0, -ETIMEDOUT or -ECANCELED. Keeps errno. */
int waiter_park(struct waiter *waiter, weir_time deadline);
/* Call with the lock held. Joins the list, unlocks and parks; it is off the list on return. */
int waiter_park_in(struct waiter *waiter, struct list *list, struct lock *lock, weir_time deadline);
/* The same, for a waiter whose own watch is in the list already. */
int waiter_park_listed(struct waiter *waiter, struct list *list, struct lock *lock,
                       weir_time deadline);

/* For code that stands aside without parking, to run something else on its thread. */
void waiter_tell_hooks_before(const struct waiter *waiter, const struct context *context);
void waiter_tell_hooks_after(const struct waiter *waiter, const struct context *context);

/* For a wait at a channel or a condition. See search/gathering.h. */
static inline void waiter_expect_partner(struct waiter *waiter)
{
    waiter->load = 0;
    waiter->partnership = ONE_PARTNER;
}

/* For such a wait that is about to join a list. Producers can go no faster than their consumer, so
 * a whole crowd of them counts as one partner. Consumers that queue are probably meant to compute
 * at once, unless items are already flowing on their thread. */
static inline void waiter_note_rivals(struct waiter *waiter, const struct list *list,
                                      bool is_producer)
{
    const struct waiter_queue *ready = waiter->fiber ? &waiter->thread->ready : NULL;
    if (!ready ||
        (list_is_empty(list) && !(ready->first && waiters_are_rivals(waiter, ready->last))))
        return;
    if (is_producer) {
        waiter->partnership = waiter->partnership > 0;
    } else if (!ready->first) {
        waiter->load = 1;
        waiter->partnership = 0;
    }
}

void waiter_yield_if_others_are_ready(struct executor *executor);

/* Call at the start of a call that may wait this long, with no lock held. A task whose waits are
 * always ready then gives those that share its thread a turn, once in each tick of the clock. */
static inline void waiter_cooperate(weir_time timeout)
{
    struct executor *executor = current_executor();
    if (executor)
        executor_note_call(executor, false);
    if (executor && timeout > 0 && atomic_get(&executor->suspended, RELAXED) > 0 &&
        UNLIKELY(executor->calls_to_skip-- == 0))
        waiter_yield_if_others_are_ready(executor);
}

static ALWAYS_INLINE bool caller_is_cancelled(void)
{
    return scope_verdict(context_read()->scope) != 0;
}

#endif
