/* spill.h: the oldest tasks of a deque that has been full. Together the two are one deque without a
 * bound, so its owner always has its newest tasks at hand, and a joiner its members.
 *
 * Tasks move between the two only under the lock. They are out of sight meanwhile for a thread that
 * does not take it, so the owner must then announce them again. */
#ifndef QUEUE_SPILL_H
#define QUEUE_SPILL_H

#include "platform/lock.h"
#include "queue/deque.h"

/* Zeroed is empty. */
struct spill {
    OWN_CACHE_LINE struct lock lock;
    struct list tasks; /* the oldest first */
};

static inline bool deque_has_spilled(struct deque *deque)
{
    return atomic_get(&deque->has_spilled, RELAXED);
}

/* For the owner: moves half of the deque out. */
void spill_from(struct spill *spill, struct deque *deque);
/* For the owner, whose deque is empty: returns the newest task or NULL, and moves more back. */
struct work *spill_pop(struct spill *spill, struct deque *deque);
/* Takes up to `most` of the oldest, and returns how many. */
size_t spill_take(struct spill *spill, struct deque *deque, struct work **batch, size_t most);
/* Takes this task, if it is there. */
bool spill_claim(struct spill *spill, struct deque *deque, struct work *work);
/* Needs the lock. */
void spill_remove(struct spill *spill, struct deque *deque, struct work *work);

#endif
