/* overflow.c: see overflow.h. */
#include "queue/overflow.h"

/* Needs the lock. Searchers keep reading these, so they are written only when they change. */
static void overflow_update_flags(struct deque *deque)
{
    bool has_ordered = deque->ordered.root != NULL;
    bool has_overflow = has_ordered || !list_is_empty(&deque->overflow);
    if (has_ordered != deque_has_ordered(deque))
        atomic_set(&deque->has_ordered, has_ordered, RELAXED);
    if (has_overflow != deque_has_overflow(deque))
        atomic_set(&deque->has_overflow, has_overflow, RELAXED);
}

/* Needs the lock. */
static void overflow_append(struct deque *deque, struct work *work)
{
    atomic_set(&work->position, position_of(deque->number, INDEX_OF_OVERFLOW), RELAXED);
    list_append(&deque->overflow, &work->link);
    overflow_update_flags(deque);
}

static bool work_is_ordered(const struct work *work)
{
    return (uint16_t)atomic_get(&work->position, RELAXED) == INDEX_OF_DEPTH_ORDER;
}

void overflow_remove(struct deque *deque, struct work *work)
{
    if (UNLIKELY(work_is_ordered(work)))
        depth_order_remove(&deque->ordered, work);
    else
        list_remove(&deque->overflow, &work->link);
    atomic_set(&work->position, POSITION_NONE, RELAXED);
    overflow_update_flags(deque);
}

struct work *overflow_next(struct deque *deque, const struct work *work)
{
    if (work && !work_is_ordered(work))
        return work_of_link(work->link.next);
    struct work *next =
        depth_order_after(&deque->ordered, work ? depth_key_of(work) : (struct depth_key){0});
    return next ? next : work_of_link(deque->overflow.first);
}

void injector_push(struct deque *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    int64_t ahead = atomic_get(&injector->bottom, RELAXED) + 3 * CACHE_LINE / sizeof(struct cell);
    if (LIKELY(FAULT_POINT(behind_overflow, list_is_empty(&injector->overflow)) &&
               deque_push(injector, work)))
        PREFETCH_TO_WRITE(deque_cell(injector, ahead));
    else
        overflow_append(injector, work);
    lock_release(&injector->lock);
}

void injector_push_nested(struct deque *injector, struct work *work)
{
    lock_acquire(&injector->lock);
    overflow_append(injector, work);
    lock_release(&injector->lock);
}

void injector_add_ordered(struct deque *injector, struct work *work)
{
    atomic_set(&work->position, position_of(injector->number, INDEX_OF_DEPTH_ORDER), RELAXED);
    if (!injector->ordered.root || work->depth > atomic_get(&injector->deepest, RELAXED))
        atomic_set(&injector->deepest, work->depth, RELAXED);
    depth_order_add(&injector->ordered, work);
    overflow_update_flags(injector);
}

/* Needs the lock. A round goes backwards, and ends at the task that was first when it began, so
 * neither later nor deeper tasks that keep coming can prolong it. */
static struct work *injector_next_in_turn(struct deque *injector)
{
    struct work *work = depth_order_before(&injector->ordered, injector->last_in_turn);
    if (!work || depth_key_precedes(depth_key_of(work), injector->end_of_round)) {
        if (!(work = depth_order_before(&injector->ordered, depth_key_behind(0))))
            return NULL;
        injector->end_of_round =
            depth_key_of(depth_order_after(&injector->ordered, (struct depth_key){0}));
    }
    injector->last_in_turn = depth_key_of(work);
    return work;
}

struct work *injector_take_ordered(struct deque *injector, bool is_in_turn)
{
    lock_acquire(&injector->lock);
    struct work *work = is_in_turn ? injector_next_in_turn(injector)
                                   : depth_order_after(&injector->ordered, (struct depth_key){0});
    if (work && !is_in_turn && work->depth != atomic_get(&injector->deepest, RELAXED))
        atomic_set(&injector->deepest, work->depth, RELAXED);
    if (work)
        overflow_remove(injector, work);
    lock_release(&injector->lock);
    return work;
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
        overflow_append(deque, work);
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
    uint32_t position = atomic_get(&work->position, RELAXED);
    bool is_there = position == position_of(deque->number, INDEX_OF_OVERFLOW) ||
                    position == position_of(deque->number, INDEX_OF_DEPTH_ORDER);
    if (is_there)
        overflow_remove(deque, work);
    lock_release(&deque->lock);
    return is_there;
}

struct work *overflow_find(struct deque *deque, work_test *test, const void *arg, int64_t reach)
{
    if (LIKELY(!deque_has_overflow(deque)))
        return NULL;
    lock_acquire(&deque->lock);
    struct work *work = overflow_next(deque, NULL);
    while (work && !test(work, arg))
        work = --reach > 0 ? overflow_next(deque, work) : NULL;
    if (work)
        overflow_remove(deque, work);
    lock_release(&deque->lock);
    return work;
}

/* Needs the lock. From NULL, the list's newest. */
static struct work *injector_previous(struct deque *injector, const struct work *work,
                                      uint16_t depth)
{
    bool is_ordered = work && work_is_ordered(work);
    struct link *link = is_ordered ? NULL : work ? work->link.previous : injector->overflow.last;
    return link ? work_of_link(link)
                : depth_order_before(&injector->ordered,
                                     is_ordered ? depth_key_of(work) : depth_key_behind(depth));
}

struct work *injector_find_nested(struct deque *injector, uint16_t depth, work_test *test,
                                  const void *arg, int64_t *reach)
{
    if (LIKELY(!deque_has_overflow(injector)))
        return NULL;
    lock_acquire(&injector->lock);
    struct work *work = injector_previous(injector, NULL, depth);
    while (work && !test(work, arg))
        work = (*reach -= work_is_ordered(work) ? JOINER_REACH : 1) > 0
                   ? injector_previous(injector, work, depth)
                   : NULL;
    if (work)
        overflow_remove(injector, work);
    lock_release(&injector->lock);
    return work;
}
