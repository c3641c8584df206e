/* mutex.h: what lies inside a weir_mutex. */
#ifndef SYNC_MUTEX_H
#define SYNC_MUTEX_H

#include "sync/wait_queue.h"

#include <weir.h>

/* The last two bits are set, and MUTEX_HAS_WAITERS is cleared, only under the queue's lock. */
enum {
    MUTEX_LOCKED = 1,
    MUTEX_HAS_WAITERS = 2, /* the queue is not empty */
    MUTEX_WAKING = 4       /* a waiter has been woken to try again, so no other need be */
};

struct mutex {
    ATOMIC(unsigned) state;
    struct wait_queue queue;
};

_Static_assert(sizeof(struct mutex) <= sizeof(weir_mutex), "a mutex fits its public type");

static inline struct mutex *mutex_of(weir_mutex *mutex)
{
    return (struct mutex *)(void *)mutex;
}

static inline bool mutex_is_locked(struct mutex *mutex)
{
    return atomic_get(&mutex->state, RELAXED) & MUTEX_LOCKED;
}

#endif
