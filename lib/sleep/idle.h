/* idle.h: how workers go to sleep without missing work.
 *
 * One word counts the workers that are searching and those asleep. A producer makes work visible,
 * fences, and wakes a sleeper unless someone is searching. A searcher changes the word first, and
 * then looks for visible work once more. Of the two, one must see the other. So:
 *
 * - A searcher that gives up joins the sleepers, looks, and gets up again if it sees any work.
 * - A searcher that finds work leaves the count. If it was the last, it looks, and wakes a sleeper
 *   for whatever it sees: producers may have relied on it.
 *
 * A woken worker counts as searching from the moment it is chosen, so wake-ups come one at a time.
 *
 * A short loop wakes nobody while one sleeper is on watch, and so will look again within a tick.
 * The watcher becomes a searcher whenever it wakes, so the rules above cover its leaving. */
#ifndef SLEEP_IDLE_H
#define SLEEP_IDLE_H

#include "platform/list.h"
#include "platform/lock.h"

enum {
    IDLE_SEARCHING = 1,
    IDLE_SLEEPING = 1 << 15,
    IDLE_WATCHING = 1 << 30,
    IDLE_COUNT_MASK = IDLE_SLEEPING - 1
};

struct sleeper {
    struct link link;
    struct thread *thread;
    int index;
    bool is_listed, is_watching; /* under the lock */
    bool shares_cpu; /* with whoever last woke it, so its spinning would only delay that thread */
};

/* Zeroed, every worker is busy. */
struct idle {
    OWN_CACHE_LINE ATOMIC(unsigned) word;
    OWN_CACHE_LINE ATOMIC(bool) wants_watch; /* a short loop has run since the watcher looked */
    const struct placement *placement;
    OWN_CACHE_LINE struct lock lock;
    struct list sleepers;
};

static inline unsigned idle_searching(unsigned word)
{
    return word & IDLE_COUNT_MASK;
}

static inline unsigned idle_sleeping(unsigned word)
{
    return (word / IDLE_SLEEPING) & IDLE_COUNT_MASK;
}

/* For a producer that has just made work visible. */
static inline unsigned idle_observe(struct idle *idle)
{
    atomic_fence(); /* pairs with the fences in idle_stop_searching() and idle_begin_park() */
    return atomic_get(&idle->word, RELAXED);
}

static inline bool idle_needs_waking(unsigned word)
{
    return idle_searching(word) == 0 && idle_sleeping(word) > 0;
}

/* Wakes one sleeper, unless someone is searching. Keeps errno. */
void idle_wake_one(struct idle *idle);

/* Call after making work visible. */
static inline void idle_announce(struct idle *idle)
{
    if (UNLIKELY(idle_needs_waking(idle_observe(idle))))
        idle_wake_one(idle);
}

/* Returns how many others are searching. */
unsigned idle_start_searching(struct idle *idle);
/* True if the caller must look for visible work, and wake a sleeper for it. */
bool idle_stop_searching(struct idle *idle);
/* From searching to sleeping. Returns whether it got the watch, if it asked. Look again next. */
bool idle_begin_park(struct idle *idle, struct sleeper *sleeper, bool asks_to_watch);
/* Back to searching. Returns whether idle_wake_one chose it. */
bool idle_end_park(struct idle *idle, struct sleeper *sleeper);

#endif
