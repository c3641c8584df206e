/* lock.c: the contended path of lock.h. */
#include "platform/lock.h"

NOINLINE void lock_acquire_contended(struct lock *lock)
{
    /* Backing off lets the holder go on with the line in its cache, often for several turns. */
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        for (int beat = MINIMUM(2 << tries, LOCK_MOST_BEATS); beat > 0; beat--)
            cpu_relax();
        if (lock_try_if_free(lock))
            return;
    }
    /* Acquire: pairs with the swap in lock_release(). */
    while (atomic_swap(&lock->state, LOCK_HAS_SLEEPERS, FAULT_POINT(lock_wait, ACQUIRE)) !=
           LOCK_FREE)
        futex_wait(&lock->state, LOCK_HAS_SLEEPERS, WEIR_FOREVER);
}
