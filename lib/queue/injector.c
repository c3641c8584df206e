/* injector.c: the ring, and the list behind it. */
#include "queue/injector.h"

#include <stdlib.h>

bool injector_init(struct injector *injector, size_t cells, unsigned number)
{
    injector->cells = calloc(cells, sizeof *injector->cells);
    injector->mask = cells - 1;
    injector->number = number;
    return injector->cells != NULL;
}

void injector_destroy(struct injector *injector)
{
    free(injector->cells);
}

static void injector_advance_tail(struct injector *injector, uint64_t tail)
{
    /* Release: pairs with the load of tail in injector_take(). */
    atomic_set(&injector->tail, tail + 1, RELEASE);
}

/* Needs the lock. Returns whether the cell at the tail is now free to fill. */
static bool injector_find_cell(struct injector *injector)
{
    for (uint64_t tail = atomic_get(&injector->tail, RELAXED);; tail++) {
        if (UNLIKELY(tail - injector->known_head > injector->mask) &&
            tail - (injector->known_head = atomic_get(&injector->head, RELAXED)) > injector->mask)
            return false;
        if (LIKELY(cell_is_empty(injector_cell(injector, tail))))
            return true;
        injector_advance_tail(injector, tail);
    }
}

static void injector_fill_cell(struct injector *injector, struct work *work)
{
    uint64_t tail = atomic_get(&injector->tail, RELAXED);
    cell_fill(injector_cell(injector, tail), work,
              position_of(injector->number, tail & injector->mask));
    PREFETCH_TO_WRITE(injector_cell(injector, tail + INJECTOR_PREFETCH_DISTANCE));
    injector_advance_tail(injector, tail);
}

void injector_push(struct injector *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    if (LIKELY(list_is_empty(&injector->overflow) && injector_find_cell(injector))) {
        injector_fill_cell(injector, work);
    } else {
        if (list_is_empty(&injector->overflow))
            atomic_set(&injector->has_overflow, true, RELAXED);
        atomic_set(&work->position, position_of(injector->number, INDEX_OF_OVERFLOW), RELAXED);
        list_append(&injector->overflow, &work->link);
    }
    lock_release(&injector->lock);
}

static NOINLINE void injector_refill(struct injector *injector)
{
    lock_acquire(&injector->lock);
    for (int moved = 0; moved < INJECTOR_REFILL_MOST && !list_is_empty(&injector->overflow) &&
                        injector_find_cell(injector);
         moved++)
        injector_fill_cell(injector,
                           CONTAINER_OF(list_take(&injector->overflow), struct work, link));
    /* Release: pairs with injector_is_empty(). */
    if (list_is_empty(&injector->overflow))
        atomic_set(&injector->has_overflow, false, FAULT_POINT(refill, RELEASE));
    lock_release(&injector->lock);
}

size_t injector_take(struct injector *injector, struct work **batch, size_t most)
{
    for (;;) {
        /* Acquire: pairs with the swap below, so that tail is no older than head. */
        uint64_t head = atomic_get(&injector->head, ACQUIRE);
        /* Acquire: pairs with injector_advance_tail(). */
        uint64_t queued = atomic_get(&injector->tail, ACQUIRE) - head;
        if (queued == 0) {
            if (LIKELY(!atomic_get(&injector->has_overflow, RELAXED)))
                return 0;
            injector_refill(injector);
            continue;
        }
        uint64_t end = head + MINIMUM(queued, (uint64_t)most);
        /* Release: pairs with the load of head above. */
        if (!atomic_cas(&injector->head, &head, end, RELEASE))
            continue;
        size_t count = 0;
        for (; head != end; head++)
            count += (batch[count] = cell_take(injector_cell(injector, head))) != NULL;
        if (count > 0)
            return count;
    }
}

uint64_t injector_skip_empty(struct injector *injector)
{
    /* Acquire: both as in injector_take(). */
    uint64_t head = atomic_get(&injector->head, ACQUIRE), end = head;
    uint64_t tail = atomic_get(&injector->tail, ACQUIRE);
    while (end != tail && cell_is_empty(injector_cell(injector, end)))
        end++;
    /* Release: as in injector_take(). */
    if (end != head && !atomic_cas(&injector->head, &head, end, RELEASE))
        return head;
    if (end == tail && atomic_get(&injector->has_overflow, RELAXED))
        injector_refill(injector);
    return end;
}

void injector_remove_overflow(struct injector *injector, struct work *work)
{
    atomic_set(&work->position, POSITION_NONE, RELAXED);
    list_remove(&injector->overflow, &work->link);
}

bool injector_claim_overflow(struct injector *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    bool is_there =
        atomic_get(&work->position, RELAXED) == position_of(injector->number, INDEX_OF_OVERFLOW);
    if (is_there)
        injector_remove_overflow(injector, work);
    lock_release(&injector->lock);
    return is_there;
}

struct work *injector_claim_newest(struct injector *injector, work_test *test, const void *arg,
                                   int64_t *reach)
{
    if (!atomic_get(&injector->has_overflow, RELAXED))
        return NULL;
    lock_acquire(&injector->lock);
    struct link *link = injector->overflow.last;
    while (link && !test(CONTAINER_OF(link, struct work, link), arg))
        link = --*reach > 0 ? link->previous : NULL;
    struct work *work = link ? CONTAINER_OF(link, struct work, link) : NULL;
    if (work)
        injector_remove_overflow(injector, work);
    lock_release(&injector->lock);
    return work;
}
