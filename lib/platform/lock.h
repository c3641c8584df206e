/* lock.h: a one-word lock for short sections that never wait. Zeroed is unlocked.
 * The next holder may free the lock while the last is still returning from lock_release.
 *
 * A lock that is taken lightly is released by a load and a plain store, which halves its cost. A
 * thread that marks the lock between those two is not woken. But it knows that this may happen,
 * since its mark replaced LOCK_HELD_LIGHTLY, so it sleeps only in naps. It takes the lock with the
 * mark set, and so its own release wakes whoever has gone to sleep behind it. Only a holder that is
 * interrupted between the two instructions makes a nap run out. */
#ifndef PLATFORM_LOCK_H
#define PLATFORM_LOCK_H

#include "platform/futex.h"

enum { LOCK_FREE, LOCK_HELD, LOCK_HAS_SLEEPERS, LOCK_HELD_LIGHTLY };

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

/* Lets the holder go on with the line in its cache. The pause grows with `tries`, up to a bound. */
static inline void lock_back_off(int tries)
{
    for (int beat = MINIMUM(2 << tries, LOCK_MOST_BEATS); beat > 0; beat--)
        cpu_relax();
}

/* Pauses before a look at one of the program's own locks, or returns false if it is time to wait.
 * *pauses starts at 1. A look takes the cache line from the holder, and one that succeeds moves the
 * guarded data too. So the pauses double, or two busy threads would keep taking turns. */
static inline bool lock_pause_longer(int *pauses)
{
    if ((*pauses *= 2) > MAXIMUM(LOCK_TRIES, 2))
        return false;
    for (int pause = 0; pause < *pauses; pause++)
        lock_back_off(LOCK_TRIES);
    return true;
}

/* A call costs little beside their atomic update, and hundreds of copies would swell the library.
 */
void lock_acquire(struct lock *lock);
void lock_release(struct lock *lock);

static ALWAYS_INLINE void lock_acquire_lightly(struct lock *lock)
{
    unsigned expected = LOCK_FREE;
    /* Acquire: pairs with lock_release() and lock_release_lightly(). */
    if (UNLIKELY(!atomic_cas(&lock->state, &expected, LOCK_HELD_LIGHTLY, ACQUIRE)))
        lock_acquire_contended(lock);
}

/* Either release may follow either way of taking the lock. */
static ALWAYS_INLINE void lock_release_lightly(struct lock *lock)
{
    /* Release: pairs with every way of taking the lock. */
    if (LIKELY(atomic_get(&lock->state, RELAXED) == LOCK_HELD_LIGHTLY))
        atomic_set(&lock->state, LOCK_FREE, FAULT_POINT(light_release, RELEASE));
    else
        lock_release(lock);
}

#endif
