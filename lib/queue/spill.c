/* spill.c: see spill.h. */
#include "queue/spill.h"

void spill_from(struct spill *spill, struct deque *deque)
{
    struct work *work;
    lock_acquire(&spill->lock);
    for (int moved = 0; moved < DEQUE_SLOTS / 2 && (work = deque_shift(deque)); moved++) {
        atomic_set(&work->position, position_of(deque->number, INDEX_OF_OVERFLOW), RELAXED);
        list_append(&spill->tasks, &work->link);
    }
    atomic_set(&deque->has_spilled, !list_is_empty(&spill->tasks), RELAXED);
    lock_release(&spill->lock);
}

void spill_remove(struct spill *spill, struct deque *deque, struct work *work)
{
    atomic_set(&work->position, POSITION_NONE, RELAXED);
    list_remove(&spill->tasks, &work->link);
    if (list_is_empty(&spill->tasks))
        atomic_set(&deque->has_spilled, false, RELAXED);
}

/* Needs the lock. A slow thief may still have a cell, and what does not fit then stays. */
static void spill_move_back(struct spill *spill, struct deque *deque)
{
    struct link *link = spill->tasks.last;
    for (int count = 1; count < DEQUE_SLOTS / 2 && link->previous; count++)
        link = link->previous;
    for (struct link *next; link && deque_has_room(deque); link = next) {
        next = link->next;
        spill_remove(spill, deque, work_of_link(link));
        (void)deque_push(deque, work_of_link(link));
    }
}

struct work *spill_pop(struct spill *spill, struct deque *deque)
{
    lock_acquire(&spill->lock);
    struct work *newest = work_of_link(spill->tasks.last);
    if (newest)
        spill_remove(spill, deque, newest);
    if (spill->tasks.last)
        spill_move_back(spill, deque);
    lock_release(&spill->lock);
    return newest;
}

size_t spill_take(struct spill *spill, struct deque *deque, struct work **batch, size_t most)
{
    size_t count = 0;
    lock_acquire(&spill->lock);
    while (count < most && (batch[count] = work_of_link(spill->tasks.first)))
        spill_remove(spill, deque, batch[count++]);
    lock_release(&spill->lock);
    return count;
}

bool spill_claim(struct spill *spill, struct deque *deque, struct work *work)
{
    lock_acquire(&spill->lock);
    bool is_there =
        atomic_get(&work->position, RELAXED) == position_of(deque->number, INDEX_OF_OVERFLOW);
    if (is_there)
        spill_remove(spill, deque, work);
    lock_release(&spill->lock);
    return is_there;
}
