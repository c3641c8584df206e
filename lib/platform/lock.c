/* lock.c: the contended path of lock.h. */
#include "platform/lock.h"

/* A few microseconds: a holder that takes longer has probably lost its CPU. */
enum { LOCK_SPINS = 200 };

NOINLINE void lock_acquire_contended(struct lock *lock)
{
    for (int spin = 0; spin < LOCK_SPINS; spin++) {
        cpu_relax();
        if (atomic_get(&lock->state, RELAXED) == LOCK_FREE && lock_try(lock))
            return;
    }
    /* Acquire: pairs with the swap in lock_release(). */
    while (atomic_swap(&lock->state, LOCK_HAS_SLEEPERS, ACQUIRE) != LOCK_FREE)
        futex_wait(&lock->state, LOCK_HAS_SLEEPERS, WEIR_FOREVER);
}
