/* inbox.h: a first-in first-out queue that any thread may add to. Producers take turns under a
 * lock; consumers claim a batch with one compare-and-swap. Admission bounds its length, and what
 * the ring cannot hold waits in a list, so adding never fails. */
#ifndef SCHEDULER_INBOX_H
#define SCHEDULER_INBOX_H

#include "platform/lock.h"
#include "scheduler/work.h"

struct inbox {
    OWN_CACHE_LINE ATOMIC(struct work *) * slots;
    uint64_t mask;
    ATOMIC(bool) has_overflow;

    OWN_CACHE_LINE struct lock lock;
    uint64_t known_head; /* spares producers a look at the consumers' line */
    struct list overflow;

    OWN_CACHE_LINE ATOMIC(uint64_t) tail;
    OWN_CACHE_LINE ATOMIC(uint64_t) head;
};

/* The inbox must be zeroed, and `slots` a power of two. False if memory is short. */
bool inbox_init(struct inbox *inbox, size_t slots);
void inbox_destroy(struct inbox *inbox);
void inbox_push(struct inbox *inbox, struct work *work);
/* Returns how many it took. */
size_t inbox_take(struct inbox *inbox, struct work **batch, size_t most);

static inline bool inbox_is_empty(struct inbox *inbox)
{
    /* Acquire: pairs with inbox_refill(), so work on its way into the ring shows in one place. */
    return !atomic_get(&inbox->has_overflow, ACQUIRE) &&
           atomic_get(&inbox->head, RELAXED) == atomic_get(&inbox->tail, RELAXED);
}

#endif
