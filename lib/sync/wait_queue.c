/* wait_queue.c: takes over a queue that was inherited through fork(). */
#include "sync/wait_queue.h"

#include "platform/os_thread.h"

/* Added to a generation while one thread of that process empties the queue. */
enum { GENERATION_ADOPTING = 1 << 16 };

bool wait_queue_adopt(struct wait_queue *queue)
{
    const unsigned own = process_generation, adopting = own | GENERATION_ADOPTING;
    /* Acquire: pairs with the store below, made by another thread of this process. */
    for (unsigned seen; (seen = atomic_get(&queue->generation, ACQUIRE)) != own;) {
        if (seen != adopting && atomic_cas(&queue->generation, &seen, adopting, RELAXED)) {
            atomic_set(&queue->lock.state, LOCK_HELD, RELAXED);
            queue->waiters = (struct list){0};
            /* Release: pairs with wait_queue_lock(), and with the load above. */
            atomic_set(&queue->generation, own, RELEASE);
            return true;
        }
        os_thread_yield();
    }
    lock_acquire(&queue->lock);
    return false;
}
