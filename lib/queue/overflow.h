/* overflow.h: the list, under a lock, that holds what a deque's ring cannot. With it, adding a task
 * never fails.
 *
 * A worker's deque spills its oldest tasks there, so that its owner always has the newest at hand,
 * and a joiner its members. Tasks are out of sight while they move between the ring and the list,
 * so the owner must then announce them again.
 *
 * An injector is a deque that nobody owns or pops. Any thread pushes, under the lock, and any takes
 * the oldest. Its list holds the newest tasks, and while that has any, all new ones join them. A
 * nested task, which one task has spawned for its own needs, may go straight to the list. There it
 * can be found from the newest end, since those that were taken before it leave no empty cells.
 *
 * The same lock guards an injector's depth order, which gains tasks only once a pool is crowded. */
#ifndef QUEUE_OVERFLOW_H
#define QUEUE_OVERFLOW_H

#include "queue/deque.h"

void injector_push(struct deque *injector, struct work *work);
void injector_push_nested(struct deque *injector, struct work *work);
/* Takes up to `most` of the oldest that are not in the depth order, and returns how many. */
size_t injector_take(struct deque *injector, struct work **batch, size_t most);
/* Takes the first of the depth order, or else the next of a round that reaches every task there.
 * NULL if it has none. */
struct work *injector_take_ordered(struct deque *injector, bool is_in_turn);

/* For the owner: moves half of the ring to the list. */
void overflow_spill(struct deque *deque);
/* For the owner, whose ring is empty: returns the newest task or NULL, and moves more back. */
struct work *overflow_pop(struct deque *deque);

/* Any thread may call the rest. The first takes up to `most` of the oldest, and returns how many.
 */
size_t overflow_take(struct deque *deque, struct work **batch, size_t most);
/* Takes this task, if it is there. */
bool overflow_claim(struct deque *deque, struct work *work);
/* Takes the first task that passes the test, of the first `reach`, or returns NULL. */
typedef bool work_test(const struct work *work, const void *arg);
struct work *overflow_find(struct deque *deque, work_test *test, const void *arg, int64_t reach);
/* The same from the newest, and in the depth order from the newest of that depth. Each task that
 * fails counts *reach down, and by more in the depth order, where a step costs more. */
struct work *injector_find_nested(struct deque *injector, uint16_t depth, work_test *test,
                                  const void *arg, int64_t *reach);

/* The rest need the lock. The first goes through the depth order and then the list, from NULL. */
struct work *overflow_next(struct deque *deque, const struct work *work);
void overflow_remove(struct deque *deque, struct work *work);
void injector_add_ordered(struct deque *injector, struct work *work);

#endif
