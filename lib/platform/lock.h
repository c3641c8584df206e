/* lock.h: a one-word lock for short sections that never wait. Zeroed is unlocked.
 * The next holder may free the lock while the last is still returning from lock_release. */
#ifndef PLATFORM_LOCK_H
#define PLATFORM_LOCK_H

#include "platform/futex.h"

enum { LOCK_FREE, LOCK_HELD, LOCK_HAS_SLEEPERS };

struct lock {
    ATOMIC(unsigned) state;
};

void lock_acquire_contended(struct lock *lock);

static inline bool lock_try(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    /* Acquire: pairs with the swap in lock_release(). */
    return atomic_cas(&lock->state, &expected, LOCK_HELD, ACQUIRE);
}

/* Only reads the lock while it is held, which leaves the holder its cache line. */
static inline bool lock_try_if_free(struct lock *lock)
{
    return atomic_get(&lock->state, RELAXED) == LOCK_FREE && lock_try(lock);
}

static ALWAYS_INLINE void lock_acquire(struct lock *lock)
{
    if (UNLIKELY(!lock_try(lock)))
        lock_acquire_contended(lock);
}

static ALWAYS_INLINE void lock_release(struct lock *lock)
{
    /* Release: pairs with lock_try() and lock_acquire_contended(). */
    if (UNLIKELY(atomic_swap(&lock->state, LOCK_FREE, RELEASE) == LOCK_HAS_SLEEPERS))
        futex_wake(&lock->state);
}

#endif
