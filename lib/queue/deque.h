/* deque.h: a Chase-Lev deque, in a ring of fixed size. Its owner pushes and pops at the bottom, and
 * any thread steals from the top. What the ring cannot hold lies in a list (overflow.h).
 *
 * The owner lowers `bottom` and then reads `top`; a thief reads `top` and then `bottom`. With a
 * fence between each pair, they can both want one cell only if it is the last, and then a
 * compare-and-swap on `top` keeps the indices right. Whoever moves an index past a cell empties
 * that cell, and has whatever was in it (cell.h). A slow thief may not have done so when the owner
 * comes round to the cell again, and the deque then counts as full. */
#ifndef QUEUE_DEQUE_H
#define QUEUE_DEQUE_H

#include "platform/lock.h"
#include "queue/cell.h"
#include "queue/depth_order.h"

#include <stdlib.h>

struct deque {
    OWN_CACHE_LINE struct cell *cells;
    uint64_t mask;
    unsigned number;                        /* in its tasks' positions */
    ATOMIC(bool) has_overflow, has_ordered; /* in the list or the depth order; in the latter */
    ATOMIC(uint16_t) deepest;               /* no task in the depth order is deeper */
    OWN_CACHE_LINE ATOMIC(int64_t) top;
    OWN_CACHE_LINE ATOMIC(int64_t) bottom;
    ATOMIC(int64_t) surplus_end; /* the owner has said that it will not get to those below soon */
    OWN_CACHE_LINE int64_t known_top; /* the owner's: `top` is no lower, and thieves write that */
    struct lock lock;
    struct list overflow;       /* the oldest first */
    struct depth_order ordered; /* only an injector's has tasks */
    /* See injector_take_ordered(). */
    struct depth_key last_in_turn, end_of_round;
};

/* The deque must be zeroed, and `cells` a power of two. False if memory is short. */
static inline bool deque_init(struct deque *deque, size_t cells, unsigned number)
{
    deque->mask = cells - 1;
    deque->number = number;
    return (deque->cells = calloc(cells, sizeof *deque->cells)) != NULL;
}

static inline struct cell *deque_cell(struct deque *deque, int64_t index)
{
    return &deque->cells[(uint64_t)index & deque->mask];
}

/* An estimate, which counts empty cells too, and may be negative. */
static inline int64_t deque_size(struct deque *deque)
{
    int64_t top = atomic_get(&deque->top, RELAXED);
    return atomic_get(&deque->bottom, RELAXED) - top;
}

static inline bool deque_has_overflow(struct deque *deque)
{
    return atomic_get(&deque->has_overflow, RELAXED);
}

static inline bool deque_has_ordered(struct deque *deque)
{
    return atomic_get(&deque->has_ordered, RELAXED);
}

/* Empty cells count until a taker has passed them. */
static inline bool deque_is_empty(struct deque *deque)
{
    return deque_size(deque) <= 0 && !deque_has_overflow(deque);
}

/* For the owner. Once true, it stays so until its next push. */
static inline bool deque_has_room(struct deque *deque)
{
    int64_t bottom = atomic_get(&deque->bottom, RELAXED);
    if (UNLIKELY((uint64_t)(bottom - deque->known_top) > deque->mask) &&
        bottom - (deque->known_top = atomic_get(&deque->top, RELAXED)) > (int64_t)deque->mask)
        return false;
    return cell_is_empty(deque_cell(deque, bottom));
}

/* False if it is full. */
static inline bool deque_push(struct deque *deque, struct work *work)
{
    int64_t bottom = atomic_get(&deque->bottom, RELAXED);
    struct cell *cell = deque_cell(deque, bottom);
    if (UNLIKELY(!deque_has_room(deque)))
        return false;
    cell_fill(cell, work, position_of(deque->number, (uint64_t)bottom & deque->mask));
    /* Release, like every store to bottom: pairs with the load in deque_steal(). */
    atomic_set(&deque->bottom, bottom + 1, FAULT_POINT(deque_push, RELEASE));
    return true;
}

/* For the owner: the cell that it would pop next, or NULL. */
static inline struct cell *deque_newest(struct deque *deque)
{
    /* Acquire: pairs with an earlier owner's push, for TSan's sake. */
    int64_t last = atomic_get(&deque->bottom, ACQUIRE) - 1;
    return last < atomic_get(&deque->top, RELAXED) ? NULL : deque_cell(deque, last);
}

/* Removes the cell that deque_newest has just returned. NULL if it was empty. */
static inline struct work *deque_pop_cell(struct deque *deque)
{
    int64_t last = atomic_get(&deque->bottom, RELAXED) - 1;
    atomic_set(&deque->bottom, last, RELEASE);
    struct work *work = cell_take(deque_cell(deque, last));
    FAULT_POINT(pop_fence, atomic_fence_after_update()); /* pairs with the fence in deque_steal() */
    int64_t top = atomic_get(&deque->top, RELAXED);
    if (top < FAULT_POINT(last_task, last))
        return work;
    if (top == last)
        (void)atomic_cas(&deque->top, &top, last + 1, SEQ_CST);
    atomic_set(&deque->bottom, last + 1, RELEASE);
    return work;
}

static inline struct work *deque_pop(struct deque *deque)
{
    struct work *work = NULL;
    while (!work && deque_newest(deque))
        work = deque_pop_cell(deque);
    return work;
}

/* NULL if it is empty, or another thread won the oldest cell. */
static inline struct work *deque_steal(struct deque *deque)
{
    struct work *work = NULL;
    while (!work) {
        int64_t top = atomic_get(&deque->top, RELAXED);
        FAULT_POINT(steal_fence, atomic_fence()); /* pairs with the fence in deque_pop_cell() */
        /* Acquire: pairs with the owner's stores to bottom. */
        if (atomic_get(&deque->bottom, ACQUIRE) <= top ||
            !atomic_cas(&deque->top, &top, top + 1, SEQ_CST))
            return NULL;
        work = cell_take(deque_cell(deque, top));
    }
    return work;
}

/* Moves the top past the empty cells that claims have left there, and returns it. A cell that is
 * seen empty after the fence has been emptied for good, or else the top has moved since. */
static inline int64_t deque_skip_empty(struct deque *deque)
{
    int64_t top = atomic_get(&deque->top, RELAXED);
    while (top < atomic_get(&deque->bottom, RELAXED) && cell_is_empty(deque_cell(deque, top))) {
        atomic_fence(); /* pairs with the fence in deque_pop_cell() */
        /* Acquire: pairs with the owner's stores to bottom. */
        if (top < atomic_get(&deque->bottom, ACQUIRE) && cell_is_empty(deque_cell(deque, top)) &&
            atomic_cas(&deque->top, &top, top + 1, SEQ_CST))
            top++;
    }
    return top;
}

/* Takes up to `most` of the oldest, and returns how many. Nobody may be popping meanwhile, so it
 * needs no fence: it is for the owner, and for any taker from an injector. */
static inline size_t deque_shift_many(struct deque *deque, struct work **batch, size_t most)
{
    size_t count = 0;
    int64_t top = atomic_get(&deque->top, RELAXED), bottom;
    /* Acquire: pairs with deque_push(). */
    while (count == 0 && top < (bottom = atomic_get(&deque->bottom, ACQUIRE))) {
        int64_t end = MINIMUM(top + (int64_t)most, bottom);
        if (!atomic_cas(&deque->top, &top, end, SEQ_CST))
            continue;
        for (; top < end; top++)
            count += (batch[count] = cell_take(deque_cell(deque, top))) != NULL;
    }
    return count;
}

static inline struct work *deque_shift(struct deque *deque)
{
    struct work *work;
    return deque_shift_many(deque, &work, 1) > 0 ? work : NULL;
}

#endif
