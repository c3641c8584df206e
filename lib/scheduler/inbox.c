/* inbox.c: the ring, and the list behind it. */
#include "scheduler/inbox.h"

#include <stdlib.h>

/* Keeps producers from waiting long for the lock. */
enum { INBOX_REFILL_MOST = 128, INBOX_PREFETCH_DISTANCE = 24 };

bool inbox_init(struct inbox *inbox, size_t slots)
{
    inbox->slots = (ATOMIC(struct work *) *)malloc(slots * sizeof(ATOMIC(struct work *)));
    inbox->mask = slots - 1;
    return inbox->slots != NULL;
}

void inbox_destroy(struct inbox *inbox)
{
    free(inbox->slots);
}

static bool inbox_has_slot(struct inbox *inbox)
{
    uint64_t tail = atomic_get(&inbox->tail, RELAXED);
    /* Acquire: pairs with the swap in inbox_take(), which has finished reading the slots. */
    if (UNLIKELY(tail - inbox->known_head > inbox->mask))
        inbox->known_head = atomic_get(&inbox->head, ACQUIRE);
    return tail - inbox->known_head <= inbox->mask;
}

static void inbox_fill_slot(struct inbox *inbox, struct work *work)
{
    uint64_t tail = atomic_get(&inbox->tail, RELAXED);
    atomic_set(&inbox->slots[tail & inbox->mask], work, RELAXED);
    PREFETCH_TO_WRITE(&inbox->slots[(tail + INBOX_PREFETCH_DISTANCE) & inbox->mask]);
    /* Release: pairs with the load of tail in inbox_take(). */
    atomic_set(&inbox->tail, tail + 1, RELEASE);
}

void inbox_push(struct inbox *inbox, struct work *work)
{
    lock_acquire(&inbox->lock);
    if (LIKELY(list_is_empty(&inbox->overflow) && inbox_has_slot(inbox))) {
        inbox_fill_slot(inbox, work);
    } else {
        if (list_is_empty(&inbox->overflow))
            atomic_set(&inbox->has_overflow, true, RELAXED);
        list_append(&inbox->overflow, &work->link);
    }
    lock_release(&inbox->lock);
}

static NOINLINE void inbox_refill(struct inbox *inbox)
{
    lock_acquire(&inbox->lock);
    for (int moved = 0;
         moved < INBOX_REFILL_MOST && !list_is_empty(&inbox->overflow) && inbox_has_slot(inbox);
         moved++)
        inbox_fill_slot(inbox, CONTAINER_OF(list_take(&inbox->overflow), struct work, link));
    /* Release: pairs with inbox_is_empty(). */
    if (list_is_empty(&inbox->overflow))
        atomic_set(&inbox->has_overflow, false, RELEASE);
    lock_release(&inbox->lock);
}

size_t inbox_take(struct inbox *inbox, struct work **batch, size_t most)
{
    for (;;) {
        /* Acquire: pairs with the swap below, so that tail is no older than head. */
        uint64_t head = atomic_get(&inbox->head, ACQUIRE);
        /* Acquire: pairs with inbox_fill_slot(). */
        uint64_t queued = atomic_get(&inbox->tail, ACQUIRE) - head;
        if (queued == 0) {
            if (LIKELY(!atomic_get(&inbox->has_overflow, RELAXED)))
                return 0;
            inbox_refill(inbox);
            continue;
        }
        size_t count = (size_t)MINIMUM(queued, (uint64_t)most);
        for (size_t i = 0; i < count; i++)
            batch[i] = atomic_get(&inbox->slots[(head + i) & inbox->mask], RELAXED);
        /* Release: pairs with inbox_has_slot(), and with the load of head above. */
        if (atomic_cas(&inbox->head, &head, head + count, RELEASE))
            return count;
    }
}
