/* wait_group.h: a count of unfinished work that can be waited for.
 *
 * A thread that ends a piece does not subtract it at once, but keeps it in a batch, and sets it
 * against the next piece that it adds. So a busy group's count is seldom written. The thread
 * flushes its batch before it does any other work. */
#ifndef WAIT_WAIT_GROUP_H
#define WAIT_WAIT_GROUP_H

#include "platform/list.h"
#include "platform/lock.h"

/* Zeroed is empty. A busy period begins as the count leaves zero. Whoever brings it back ends that
 * under the lock, so a thread that finds the wait group empty there may free it. */
struct wait_group {
    ATOMIC(size_t) count;
    ATOMIC(unsigned) busy_periods; /* that have not ended */
    struct lock lock;
    struct list waiters;
    /* Set once, if a member of that one waits until this is empty for good. */
    ATOMIC(struct wait_group *) awaited_by;
    /* A hint for a waiter: one more than a worker that has spawned for a member, or 0. */
    ATOMIC(int) thief;
    ATOMIC(bool) has_injected; /* another hint: a member may be in an injector's list */
    ATOMIC(bool) has_chains;   /* and another: a member has been moved ahead for its successor */
};

struct wait_group_batch {
    struct wait_group *wait_group;
    size_t units;
};

void wait_group_subtract(struct wait_group *wait_group, size_t units);

static inline void wait_group_flush(struct wait_group_batch *held)
{
    if (held->units > 0) {
        size_t units = held->units;
        held->units = 0;
        wait_group_subtract(held->wait_group, units);
    }
}

/* `held` is the calling thread's batch, or NULL. */
static inline void wait_group_add(struct wait_group *wait_group, struct wait_group_batch *held)
{
    if (held && held->units > 0 && held->wait_group == wait_group)
        held->units--;
    else if (UNLIKELY(atomic_add(&wait_group->count, 1, RELAXED) == 0))
        (void)atomic_add(&wait_group->busy_periods, 1, RELAXED);
}

static inline struct wait_group *wait_group_awaited_by(struct wait_group *wait_group)
{
    /* Acquire: pairs with group_finish(). */
    return atomic_get(&wait_group->awaited_by, ACQUIRE);
}

/* Needs the lock. */
static inline bool wait_group_is_empty(struct wait_group *wait_group)
{
    /* Acquire: pairs with wait_group_subtract(), so every period so far has been counted. */
    return atomic_get(&wait_group->count, ACQUIRE) == 0 &&
           FAULT_POINT(no_busy_period, atomic_get(&wait_group->busy_periods, RELAXED) == 0);
}

static inline void wait_group_defer(struct wait_group *wait_group, struct wait_group_batch *held)
{
    if (held->wait_group != wait_group) {
        wait_group_flush(held);
        held->wait_group = wait_group;
    }
    held->units++;
}

#endif
