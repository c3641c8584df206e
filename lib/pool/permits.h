/* permits.h: the count that holds a pool's tasks to its capacity.
 *
 * A task holds a permit from admission to its end. Free permits lie in permit caches, one for each
 * worker and one for everyone else, so spawning and ending write no shared line. A permit is minted
 * only when no permit cache has one, so the number minted is the peak. Only a large pool mints
 * ahead.
 *
 * While anyone waits, or tasks are above capacity, `strict` sends every permit through the lock,
 * where it pays off the excess first and then goes to the longest waiter. A giver fills its permit
 * cache and then reads `strict`; whoever sets `strict` then empties every permit cache. */
#ifndef POOL_PERMITS_H
#define POOL_PERMITS_H

#include "platform/list.h"
#include "platform/lock.h"

struct waiter;

struct permit_cache {
    OWN_CACHE_LINE ATOMIC(size_t) count;
};

struct permits {
    OWN_CACHE_LINE ATOMIC(bool) strict;
    size_t capacity, permit_cache_count;
    struct permit_cache *permit_caches;

    OWN_CACHE_LINE struct lock lock;
    size_t minted, reserve, debt, next_permit_cache;
    size_t stall_grants; /* loans that a stall has earned, for any nested spawner to use */
    uint64_t peak, overdrafts;
    bool closing;
    struct list waiters;
};

void permits_give_strictly(struct permits *permits, struct permit_cache *permit_cache);

static inline void permits_give(struct permits *permits, struct permit_cache *permit_cache)
{
    /* Release: pairs with permit_cache_empty(), so that whoever finds the pool empty sees all it
     * did. */
    (void)atomic_add(&permit_cache->count, 1, SEQ_CST);
    if (UNLIKELY(atomic_get(&permits->strict, SEQ_CST)))
        permits_give_strictly(permits, permit_cache);
}

/* Takes one from the permit cache, if that jumps no queue. */
static inline bool permits_take_quickly(struct permits *permits, struct permit_cache *permit_cache)
{
    size_t count = atomic_get(&permit_cache->count, RELAXED);
    /* Acquire: pairs with permits_give(), so a task's end comes before its successor's start. */
    if (count == 0 || !atomic_cas(&permit_cache->count, &count, count - 1, SEQ_CST))
        return false;
    if (LIKELY(!atomic_get(&permits->strict, SEQ_CST)))
        return true;
    permits_give(permits, permit_cache);
    return false;
}

/* The rest need the lock. Any waiters that they serve are added to *served, to resume later. */

/* If false, the pool is strict, and the caller may borrow or join `waiters`. */
bool permits_take(struct permits *permits, struct permit_cache *permit_cache, bool was_contended,
                  struct waiter **served);
/* Admits one above capacity. */
void permits_borrow(struct permits *permits);
/* Call before unlocking if the caller did neither. */
void permits_relax(struct permits *permits);
/* From now on permits_held is exact. */
void permits_close(struct permits *permits, struct waiter **served);
size_t permits_held(struct permits *permits);

#endif
