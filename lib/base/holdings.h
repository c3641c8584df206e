/* holdings.h: the semaphores and mutexes that a fiber's code has acquired and not released. Only
 * the fiber writes them. They are addresses to compare, and may no longer be valid. */
#ifndef BASE_HOLDINGS_H
#define BASE_HOLDINGS_H

#include "platform/atomic.h"

#include <stdint.h>

struct holdings {
    ATOMIC(unsigned) count;
    ATOMIC(const void *) objects[HOLDINGS_MOST];
};

/* Both kinds are aligned, so a mutex can be told apart by being listed one byte past its address.
 */
static inline const void *holding_for_mutex(const void *mutex)
{
    return (const char *)mutex + 1;
}

/* NULL if the holding is a semaphore. */
static inline const void *holding_as_mutex(const void *holding)
{
    return (uintptr_t)holding & 1 ? (const char *)holding - 1 : NULL;
}

static inline void holdings_clear(struct holdings *holdings)
{
    atomic_set(&holdings->count, 0, RELAXED);
}

/* Whether other code could be waiting for this code to let go of something. */
static inline bool holdings_have_any(struct holdings *holdings)
{
    return atomic_get(&holdings->count, RELAXED) > 0;
}

/* One too many goes unrecorded. These two do nothing with NULL. */
static inline void holdings_add(struct holdings *holdings, const void *object)
{
    unsigned count = holdings ? atomic_get(&holdings->count, RELAXED) : HOLDINGS_MOST;
    if (count < HOLDINGS_MOST) {
        atomic_set(&holdings->objects[count], object, RELAXED);
        atomic_set(&holdings->count, count + 1, RELAXED);
    }
}

static inline void holdings_remove(struct holdings *holdings, const void *object)
{
    unsigned count = holdings ? atomic_get(&holdings->count, RELAXED) : 0;
    for (unsigned index = count; index-- > 0;) {
        if (atomic_get(&holdings->objects[index], RELAXED) == object) {
            const void *last = atomic_get(&holdings->objects[count - 1], RELAXED);
            atomic_set(&holdings->objects[index], last, RELAXED);
            atomic_set(&holdings->count, count - 1, RELAXED);
            return;
        }
    }
}

#endif
