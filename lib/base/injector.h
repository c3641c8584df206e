/* injector.h: a first-in first-out queue that any thread may add to. Producers take turns under a
 * lock; consumers claim a batch with one compare-and-swap. Admission bounds its length, and what
 * the ring cannot hold waits in a list, so adding never fails. */
#ifndef BASE_INJECTOR_H
#define BASE_INJECTOR_H

#include "base/work.h"
#include "platform/lock.h"

struct injector {
    OWN_CACHE_LINE ATOMIC(struct work *) * slots;
    uint64_t mask;
    ATOMIC(bool) has_overflow;

    OWN_CACHE_LINE struct lock lock;
    uint64_t known_head; /* spares producers a look at the consumers' line */
    struct list overflow;

    OWN_CACHE_LINE ATOMIC(uint64_t) tail;
    OWN_CACHE_LINE ATOMIC(uint64_t) head;
};

/* The injector must be zeroed, and `slots` a power of two. False if memory is short. */
bool injector_init(struct injector *injector, size_t slots);
void injector_destroy(struct injector *injector);
void injector_push(struct injector *injector, struct work *work);
/* Returns how many it took. */
size_t injector_take(struct injector *injector, struct work **batch, size_t most);

static inline bool injector_is_empty(struct injector *injector)
{
    /* Acquire: pairs with injector_refill(), so work on its way into the ring shows in one place.
     */
    return !atomic_get(&injector->has_overflow, ACQUIRE) &&
           atomic_get(&injector->head, RELAXED) == atomic_get(&injector->tail, RELAXED);
}

#endif
