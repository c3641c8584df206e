/* wait_queue.h: the waiters of an object that starts as zeroed memory, and is never destroyed.
 *
 * Such an object cannot refuse a call after a fork(), as the others do. But the child has none of
 * the threads that were waiting, or that held the queue's lock. So the first caller in each new
 * process empties the queue. */
#ifndef SYNC_WAIT_QUEUE_H
#define SYNC_WAIT_QUEUE_H

#include "base/thread.h"
#include "platform/list.h"
#include "platform/lock.h"

struct wait_queue {
    ATOMIC(unsigned) generation; /* of the process that the rest belongs to */
    struct lock lock;
    struct list waiters;
};

/* Returns with the lock held, and says whether this call emptied the queue. */
COLD bool wait_queue_adopt(struct wait_queue *queue);

/* Returns whether it has dropped the waiters of an earlier process, if there were any. */
static inline bool wait_queue_lock(struct wait_queue *queue)
{
    /* Acquire: pairs with the store in wait_queue_adopt(). */
    if (UNLIKELY(atomic_get(&queue->generation, ACQUIRE) != process_generation))
        return wait_queue_adopt(queue);
    lock_acquire_lightly(&queue->lock);
    return false;
}

static inline void wait_queue_unlock(struct wait_queue *queue)
{
    lock_release_lightly(&queue->lock);
}

#endif
