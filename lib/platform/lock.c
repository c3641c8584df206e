/* lock.c: the parts of lock.h that are not inline. */
#include "platform/lock.h"

#include "platform/clock.h"

NOINLINE void lock_acquire_contended(struct lock *lock)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        lock_back_off(tries);
        if (lock_try_if_free(lock))
            return;
    }
    bool may_be_missed = false;
    /* Acquire: pairs with lock_release() and lock_release_lightly(). */
    for (unsigned state; (state = atomic_swap(&lock->state, LOCK_HAS_SLEEPERS,
                                              FAULT_POINT(lock_wait, ACQUIRE))) != LOCK_FREE;) {
        may_be_missed |= FAULT_POINT(light_holder, state == LOCK_HELD_LIGHTLY);
        futex_wait(&lock->state, LOCK_HAS_SLEEPERS,
                   deadline_after(may_be_missed ? UNWAKEABLE_NAP : WEIR_FOREVER));
    }
}

NOINLINE void lock_acquire(struct lock *lock)
{
    if (UNLIKELY(!lock_try(lock)))
        lock_acquire_contended(lock);
}

NOINLINE void lock_release(struct lock *lock)
{
    /* Release: pairs with lock_try() and lock_acquire_contended(). */
    if (UNLIKELY(atomic_swap(&lock->state, LOCK_FREE, RELEASE) == LOCK_HAS_SLEEPERS))
        futex_wake(&lock->state);
}
