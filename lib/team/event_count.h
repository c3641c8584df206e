/* event_count.h: a count that only grows, and that threads wait to see reach a target. */
#ifndef TEAM_EVENT_COUNT_H
#define TEAM_EVENT_COUNT_H

#include "wait/scope.h"

/* The lowest bit says that the list may hold waiters. */
enum { EVENT_COUNT_HAS_WAITERS = 1, EVENT_COUNT_STEP = 2 };

struct event_count {
    OWN_CACHE_LINE ATOMIC(uint64_t) word;
    struct lock lock;
    struct list waiters;
};

static inline void event_count_init(struct event_count *count)
{
    atomic_set(&count->word, 0, RELAXED);
    atomic_set(&count->lock.state, LOCK_FREE, RELAXED);
    count->waiters = (struct list){0};
}

static inline bool event_count_has_reached(struct event_count *count, uint64_t target)
{
    /* Acquire: pairs with event_count_add(). */
    return atomic_get(&count->word, ACQUIRE) / EVENT_COUNT_STEP >= target;
}

/* Wakes every waiter, each of which then looks again. */
void event_count_wake(struct event_count *count);

/* Returns the new count, and wakes the waiters if that is `target`. */
static inline uint64_t event_count_add(struct event_count *count, uint64_t steps, uint64_t target)
{
    /* Release and acquire: whoever reaches a count has seen all that came before each step. */
    uint64_t word =
                 atomic_add(&count->word, steps * EVENT_COUNT_STEP, FAULT_POINT(arrive, ACQ_REL)),
             reached = word / EVENT_COUNT_STEP + steps;
    if (reached == target && UNLIKELY(word & EVENT_COUNT_HAS_WAITERS))
        event_count_wake(count);
    return reached;
}

/* Spins for a while. Returns whether the target has been reached. */
bool event_count_spin(struct event_count *count, uint64_t target);
/* Locks the count, for the caller to park in its list. False, unlocked, if it has reached the
 * target.
 */
bool event_count_prepare_to_park(struct event_count *count, uint64_t target);

#endif
