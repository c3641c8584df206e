/* injector.c: the ring, and the list behind it. */
#include "base/injector.h"

#include <stdlib.h>

/* Keeps producers from waiting long for the lock. */
enum { INJECTOR_REFILL_MOST = 128, INJECTOR_PREFETCH_DISTANCE = 24 };

bool injector_init(struct injector *injector, size_t slots)
{
    injector->slots = (ATOMIC(struct work *) *)malloc(slots * sizeof(ATOMIC(struct work *)));
    injector->mask = slots - 1;
    return injector->slots != NULL;
}

void injector_destroy(struct injector *injector)
{
    free(injector->slots);
}

static bool injector_has_slot(struct injector *injector)
{
    uint64_t tail = atomic_get(&injector->tail, RELAXED);
    /* Acquire: pairs with the swap in injector_take(), which has finished reading the slots. */
    if (UNLIKELY(tail - injector->known_head > injector->mask))
        injector->known_head = atomic_get(&injector->head, ACQUIRE);
    return tail - injector->known_head <= injector->mask;
}

static void injector_fill_slot(struct injector *injector, struct work *work)
{
    uint64_t tail = atomic_get(&injector->tail, RELAXED);
    atomic_set(&injector->slots[tail & injector->mask], work, RELAXED);
    PREFETCH_TO_WRITE(&injector->slots[(tail + INJECTOR_PREFETCH_DISTANCE) & injector->mask]);
    /* Release: pairs with the load of tail in injector_take(). */
    atomic_set(&injector->tail, tail + 1, RELEASE);
}

void injector_push(struct injector *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    if (LIKELY(list_is_empty(&injector->overflow) && injector_has_slot(injector))) {
        injector_fill_slot(injector, work);
    } else {
        if (list_is_empty(&injector->overflow))
            atomic_set(&injector->has_overflow, true, RELAXED);
        list_append(&injector->overflow, &work->link);
    }
    lock_release(&injector->lock);
}

static NOINLINE void injector_refill(struct injector *injector)
{
    lock_acquire(&injector->lock);
    for (int moved = 0; moved < INJECTOR_REFILL_MOST && !list_is_empty(&injector->overflow) &&
                        injector_has_slot(injector);
         moved++)
        injector_fill_slot(injector,
                           CONTAINER_OF(list_take(&injector->overflow), struct work, link));
    /* Release: pairs with injector_is_empty(). */
    if (list_is_empty(&injector->overflow))
        atomic_set(&injector->has_overflow, false, RELEASE);
    lock_release(&injector->lock);
}

size_t injector_take(struct injector *injector, struct work **batch, size_t most)
{
    for (;;) {
        /* Acquire: pairs with the swap below, so that tail is no older than head. */
        uint64_t head = atomic_get(&injector->head, ACQUIRE);
        /* Acquire: pairs with injector_fill_slot(). */
        uint64_t queued = atomic_get(&injector->tail, ACQUIRE) - head;
        if (queued == 0) {
            if (LIKELY(!atomic_get(&injector->has_overflow, RELAXED)))
                return 0;
            injector_refill(injector);
            continue;
        }
        size_t count = (size_t)MINIMUM(queued, (uint64_t)most);
        for (size_t i = 0; i < count; i++)
            batch[i] = atomic_get(&injector->slots[(head + i) & injector->mask], RELAXED);
        /* Release: pairs with injector_has_slot(), and with the load of head above. */
        if (atomic_cas(&injector->head, &head, head + count, RELEASE))
            return count;
    }
}
