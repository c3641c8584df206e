/* injector.h: a first-in first-out queue that any thread may add to. Producers take turns under a
 * lock; consumers claim a batch with one compare-and-swap. Admission bounds its length, and what
 * the ring cannot hold waits in a list, so adding never fails.
 *
 * A consumer empties its cells after its claim (cell.h). If a producer comes round to one before
 * then, it leaves the task there, for whichever consumer gets to it first. */
#ifndef QUEUE_INJECTOR_H
#define QUEUE_INJECTOR_H

#include "platform/lock.h"
#include "queue/cell.h"

struct injector {
    OWN_CACHE_LINE struct cell *cells;
    uint64_t mask;
    unsigned number; /* in its tasks' positions */
    ATOMIC(bool) has_overflow;

    OWN_CACHE_LINE struct lock lock;
    uint64_t known_head; /* spares producers a look at the consumers' line */
    struct list overflow;

    OWN_CACHE_LINE ATOMIC(uint64_t) tail;
    OWN_CACHE_LINE ATOMIC(uint64_t) head;
};

/* The injector must be zeroed, and `cells` a power of two. False if memory is short. */
bool injector_init(struct injector *injector, size_t cells, unsigned number);
void injector_destroy(struct injector *injector);
void injector_push(struct injector *injector, struct work *work);
/* Returns how many it took. */
size_t injector_take(struct injector *injector, struct work **batch, size_t most);
/* Moves the head past the empty cells that claims have left there, and returns it. */
uint64_t injector_skip_empty(struct injector *injector);
/* Takes this task, if it is in the list behind the ring. */
bool injector_claim_overflow(struct injector *injector, struct work *work);
/* Takes the newest task in that list that passes the test, or returns NULL. Each that fails counts
 * *reach down, and it gives up at zero. */
typedef bool work_test(const struct work *work, const void *arg);
struct work *injector_claim_newest(struct injector *injector, work_test *test, const void *arg,
                                   int64_t *reach);
/* Needs the lock. */
void injector_remove_overflow(struct injector *injector, struct work *work);

static inline struct cell *injector_cell(struct injector *injector, uint64_t index)
{
    return &injector->cells[index & injector->mask];
}

/* An estimate, of the ring alone. */
static inline int64_t injector_size(struct injector *injector)
{
    uint64_t head = atomic_get(&injector->head, RELAXED);
    return (int64_t)(atomic_get(&injector->tail, RELAXED) - head);
}

/* Empty cells count until a consumer has passed them. */
static inline bool injector_is_empty(struct injector *injector)
{
    /* Acquire: pairs with injector_refill(), so work on its way into the ring shows in one place.
     */
    return !atomic_get(&injector->has_overflow, ACQUIRE) &&
           atomic_get(&injector->head, RELAXED) == atomic_get(&injector->tail, RELAXED);
}

#endif
