/* overflow.c: see overflow.h. */
#include "queue/overflow.h"

/* Needs the lock. */
static void overflow_append(struct deque *deque, struct work *work, bool is_nested)
{
    work->is_nested = is_nested;
    if (list_is_empty(&deque->overflow))
        atomic_set(&deque->has_overflow, true, RELAXED);
    atomic_set(&work->position, position_of(deque->number, INDEX_OF_OVERFLOW), RELAXED);
    list_append(&deque->overflow, &work->link);
}

void overflow_remove(struct deque *deque, struct work *work)
{
    atomic_set(&work->position, POSITION_NONE, RELAXED);
    list_remove(&deque->overflow, &work->link);
    if (list_is_empty(&deque->overflow))
        atomic_set(&deque->has_overflow, false, RELAXED);
}

void injector_push(struct deque *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    int64_t ahead = atomic_get(&injector->bottom, RELAXED) + 3 * CACHE_LINE / sizeof(struct cell);
    if (LIKELY(FAULT_POINT(behind_overflow, list_is_empty(&injector->overflow)) &&
               deque_push(injector, work)))
        PREFETCH_TO_WRITE(deque_cell(injector, ahead));
    else
        overflow_append(injector, work, false);
    lock_release(&injector->lock);
}

void injector_push_nested(struct deque *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    overflow_append(injector, work, true);
    lock_release(&injector->lock);
}

size_t injector_take(struct deque *injector, struct work **batch, size_t most)
{
    size_t count = deque_shift_many(injector, batch, most);
    return LIKELY(count > 0) ? count : overflow_take(injector, batch, most);
}

void overflow_spill(struct deque *deque)
{
    struct work *work;
    lock_acquire(&deque->lock);
    for (int moved = 0; moved < DEQUE_CELLS / 2 && (work = deque_shift(deque)); moved++)
        overflow_append(deque, work, false);
    lock_release(&deque->lock);
}

/* Needs the lock. A slow thief may still have a cell, and what does not fit then stays. */
static void overflow_move_back(struct deque *deque)
{
    struct link *link = deque->overflow.last;
    for (int count = 1; count < DEQUE_CELLS / 2 && link->previous; count++)
        link = link->previous;
    for (struct link *next; link && deque_has_room(deque); link = next) {
        next = link->next;
        overflow_remove(deque, work_of_link(link));
        (void)deque_push(deque, work_of_link(link));
    }
}

struct work *overflow_pop(struct deque *deque)
{
    lock_acquire(&deque->lock);
    struct work *newest = work_of_link(deque->overflow.last);
    if (newest)
        overflow_remove(deque, newest);
    if (deque->overflow.last)
        overflow_move_back(deque);
    lock_release(&deque->lock);
    return newest;
}

size_t overflow_take(struct deque *deque, struct work **batch, size_t most)
{
    size_t count = 0;
    if (LIKELY(!deque_has_overflow(deque)))
        return 0;
    lock_acquire(&deque->lock);
    while (count < most && (batch[count] = work_of_link(deque->overflow.first)))
        overflow_remove(deque, batch[count++]);
    lock_release(&deque->lock);
    return count;
}

bool overflow_claim(struct deque *deque, struct work *work)
{
    lock_acquire(&deque->lock);
    bool is_there =
        atomic_get(&work->position, RELAXED) == position_of(deque->number, INDEX_OF_OVERFLOW);
    if (is_there)
        overflow_remove(deque, work);
    lock_release(&deque->lock);
    return is_there;
}

struct work *overflow_find(struct deque *deque, bool from_newest, work_test *test, const void *arg,
                           int64_t *reach)
{
    if (LIKELY(!deque_has_overflow(deque)))
        return NULL;
    lock_acquire(&deque->lock);
    struct link *link = from_newest ? deque->overflow.last : deque->overflow.first;
    while (link && !test(work_of_link(link), arg))
        link = --*reach <= 0 ? NULL : from_newest ? link->previous : link->next;
    if (link)
        overflow_remove(deque, work_of_link(link));
    lock_release(&deque->lock);
    return work_of_link(link);
}
