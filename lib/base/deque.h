/* deque.h: a Chase-Lev deque of fixed size. Its owner pushes and pops at the bottom, and any
 * thread steals from the top. Zeroed is empty.
 *
 * The owner lowers `bottom` and then reads `top`; a thief reads `top` and then `bottom`. With a
 * fence between each pair, they can both want one item only if it is the last, and then a
 * compare-and-swap on `top` decides. */
#ifndef BASE_DEQUE_H
#define BASE_DEQUE_H

#include "platform/atomic.h"

#include <stdint.h>

struct deque {
    OWN_CACHE_LINE ATOMIC(int64_t) top;
    OWN_CACHE_LINE ATOMIC(int64_t) bottom;
    ATOMIC(int64_t) surplus_end; /* the owner has said that it will not get to those below soon */
    int64_t known_top; /* the owner's: `top` is no lower, and thieves keep that line busy */
    ATOMIC(struct work *) slots[DEQUE_SLOTS];
};

static inline ATOMIC(struct work *) * deque_slot(struct deque *deque, int64_t index)
{
    return &deque->slots[(uint64_t)index % DEQUE_SLOTS];
}

/* An estimate, which may be negative. */
static inline int64_t deque_size(struct deque *deque)
{
    int64_t top = atomic_get(&deque->top, RELAXED);
    return atomic_get(&deque->bottom, RELAXED) - top;
}

/* False if it is full. */
static inline bool deque_push(struct deque *deque, struct work *work)
{
    int64_t bottom = atomic_get(&deque->bottom, RELAXED);
    /* Acquire: pairs with the swap in deque_steal(), which has finished reading the slot. */
    if (UNLIKELY(bottom - deque->known_top >= DEQUE_SLOTS) &&
        bottom - (deque->known_top = atomic_get(&deque->top, ACQUIRE)) >= DEQUE_SLOTS)
        return false;
    atomic_set(deque_slot(deque, bottom), work, RELAXED);
    /* Release, like every store to bottom: pairs with the load in deque_steal(). */
    atomic_set(&deque->bottom, bottom + 1, RELEASE);
    return true;
}

static inline struct work *deque_pop(struct deque *deque)
{
    /* Acquire, as the owner's other takes: pairs with an earlier owner's push, for TSan's sake. */
    int64_t last = atomic_get(&deque->bottom, ACQUIRE) - 1;
    if (last < atomic_get(&deque->top, RELAXED))
        return NULL;
    atomic_set(&deque->bottom, last, RELEASE);
    atomic_fence(); /* pairs with the fence in deque_steal() */
    int64_t top = atomic_get(&deque->top, RELAXED);
    struct work *work = atomic_get(deque_slot(deque, last), RELAXED);
    if (top < last)
        return work;
    if (top > last || !atomic_cas(&deque->top, &top, last + 1, SEQ_CST))
        work = NULL;
    atomic_set(&deque->bottom, last + 1, RELEASE);
    return work;
}

/* NULL if it is empty, or another thread won the item. */
static inline struct work *deque_steal(struct deque *deque)
{
    int64_t top = atomic_get(&deque->top, RELAXED);
    atomic_fence(); /* pairs with the fence in deque_pop() */
    /* Acquire: pairs with the owner's stores to bottom. */
    if (atomic_get(&deque->bottom, ACQUIRE) <= top)
        return NULL;
    struct work *work = atomic_get(deque_slot(deque, top), RELAXED);
    /* Release: pairs with deque_push(), which may then reuse the slot. */
    return atomic_cas(&deque->top, &top, top + 1, SEQ_CST) ? work : NULL;
}

/* The owner takes the oldest. It cannot race with its own pop, so it needs no fence. */
static inline struct work *deque_shift(struct deque *deque)
{
    int64_t top = atomic_get(&deque->top, RELAXED), bottom = atomic_get(&deque->bottom, ACQUIRE);
    while (top < bottom) {
        struct work *work = atomic_get(deque_slot(deque, top), RELAXED);
        if (atomic_cas(&deque->top, &top, top + 1, SEQ_CST))
            return work;
    }
    return NULL;
}

/* The owner takes this item, if it is the oldest or among the newest few. Sets *has_hidden if it
 * had to take others out and put them back, since a thief may have missed those. */
static inline bool deque_take(struct deque *deque, const struct work *wanted, bool *has_hidden)
{
    enum { REACH = 16 };
    int64_t top = atomic_get(&deque->top, RELAXED), bottom = atomic_get(&deque->bottom, ACQUIRE);
    int depth = 0;
    while (depth < REACH && bottom - depth > top &&
           atomic_get(deque_slot(deque, bottom - depth - 1), RELAXED) != wanted)
        depth++;
    if (depth == REACH || bottom - depth <= top)
        return top < bottom && atomic_get(deque_slot(deque, top), RELAXED) == wanted &&
               atomic_cas(&deque->top, &top, top + 1, SEQ_CST);
    struct work *newer[REACH];
    int count = 0;
    while (count < depth && (newer[count] = deque_pop(deque)))
        count++;
    bool is_taken = count == depth && deque_pop(deque);
    *has_hidden = count > 0;
    while (count > 0)
        (void)deque_push(deque, newer[--count]);
    return is_taken;
}

#endif
