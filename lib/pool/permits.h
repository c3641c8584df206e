/* permits.h: the count that holds a pool's tasks to its capacity.
 *
 * A task holds a permit from admission to its end. Free permits lie in permit caches, one for each
 * worker and one for everyone else, so spawning and ending write no shared line. A permit is minted
 * only when no permit cache has one. Only a large pool mints ahead.
 *
 * A giver fills its permit cache and then reads `hand_in_at`, and takes the cache to the lock if it
 * holds that many. Whoever lowers `hand_in_at` to 1 then empties every permit cache. The pool is
 * then strict: each permit pays off the tasks above capacity first, and then goes to the longest
 * waiter.
 *
 * Waking a submitter for each permit would cost more than a short task does. So a new waiter lets
 * permits gather into a batch, and running code may take them meanwhile. Once a worker idles or the
 * monitor looks, the waiters are owed the next permits, and the pool is strict until they have
 * them.
 */
#ifndef POOL_PERMITS_H
#define POOL_PERMITS_H

#include "platform/list.h"
#include "platform/lock.h"

struct waiter;

struct permit_cache {
    OWN_CACHE_LINE ATOMIC(size_t) count;
};

struct permits {
    OWN_CACHE_LINE ATOMIC(size_t) hand_in_at; /* 1, the share of a batch, or SIZE_MAX */
    ATOMIC(bool) is_closing;
    size_t capacity, permit_cache_count, batch;
    struct permit_cache *permit_caches;

    /* The tasks above capacity. It leaves zero, and comes back to it, only under the lock. */
    OWN_CACHE_LINE ATOMIC(size_t) debt;
    ATOMIC(size_t) peak_debt;
    ATOMIC(uint64_t) borrowings;

    OWN_CACHE_LINE struct lock lock;
    size_t minted, reserve, next_permit_cache;
    size_t peak;                       /* the most that were known to be held */
    uintptr_t next_number, owed_below; /* waiters are numbered as they come */
    struct list waiters;
};

/* The caller supplies the permit caches. */
void permits_init(struct permits *permits, size_t capacity, size_t permit_cache_count);
void permits_hand_in(struct permits *permits, struct permit_cache *permit_cache);
/* Each does nothing, and is false, if that would take the debt from zero or to it. */
bool permits_borrow_more(struct permits *permits);
bool permits_repay_some(struct permits *permits);
/* Makes all that are waiting now owed a permit, unless they are. */
void permits_serve_waiters(struct permits *permits);

static inline bool permits_are_strict(struct permits *permits)
{
    return atomic_get(&permits->hand_in_at, SEQ_CST) == 1;
}

static inline bool permits_are_in_debt(struct permits *permits)
{
    return permits_are_strict(permits) && atomic_get(&permits->debt, RELAXED) > 0;
}

static inline void permits_give(struct permits *permits, struct permit_cache *permit_cache)
{
    if (UNLIKELY(permits_are_strict(permits)) && permits_repay_some(permits))
        return;
    /* Release: pairs with permit_cache_empty(), so that whoever finds the pool empty sees all it
     * did. */
    size_t count = atomic_add(&permit_cache->count, 1, SEQ_CST) + 1;
    if (UNLIKELY(count >= atomic_get(&permits->hand_in_at, FAULT_POINT(hand_in, SEQ_CST))))
        permits_hand_in(permits, permit_cache);
}

/* Takes one from the permit cache, if nobody is owed it. */
static inline bool permits_take_quickly(struct permits *permits, struct permit_cache *permit_cache)
{
    size_t count = atomic_get(&permit_cache->count, RELAXED);
    /* Acquire: pairs with permits_give(), so a task's end comes before its successor's start. */
    if (count == 0 || !atomic_cas(&permit_cache->count, &count, count - 1, SEQ_CST))
        return false;
    if (LIKELY(!permits_are_strict(permits)))
        return true;
    FAULT_POINT(return_permit, permits_give(permits, permit_cache));
    return false;
}

/* The rest need the lock. Any waiters that they serve are added to *served, to resume later. */

/* If false, the pool is strict, and the caller may borrow or join `waiters`. */
bool permits_take(struct permits *permits, struct permit_cache *permit_cache, bool was_contended,
                  struct waiter **served);
/* Admits one above capacity. */
void permits_borrow(struct permits *permits);
/* Call before joining `waiters`. */
void permits_note_waiter(struct permits *permits, struct waiter *waiter);
/* Call before unlocking otherwise. */
void permits_relax(struct permits *permits);
/* From now on permits_held is exact. */
void permits_close(struct permits *permits, struct waiter **served);
size_t permits_held(struct permits *permits);
size_t permits_peak(struct permits *permits);

#endif
