/* depth_order.h: tasks in the order that a serial program would run them: the deepest first, and
 * among those the oldest. In that order a child runs before its parent's siblings, and a task after
 * the older siblings that it may wait for, so few tasks wait at once.
 *
 * It is a treap through the tasks' own links, so adding never fails. A task's priority in it is a
 * hash of its address. It has no lock. */
#ifndef QUEUE_DEPTH_ORDER_H
#define QUEUE_DEPTH_ORDER_H

#include "base/work.h"

/* A place in the order, which need not be any task's. The address breaks ties. */
struct depth_key {
    uint64_t rank;
    uintptr_t address;
};

/* Zeroed is empty. */
struct depth_order {
    struct link *root;
    uint32_t latest; /* the highest `order` since it was last empty */
};

static inline struct depth_key depth_key_of(const struct work *work)
{
    return (struct depth_key){(uint64_t)(UINT16_MAX - work->depth) << 32 | work->order,
                              (uintptr_t)work};
}

static inline bool depth_key_precedes(struct depth_key key, struct depth_key other)
{
    return key.rank != other.rank ? key.rank < other.rank : key.address < other.address;
}

/* The place behind every task of this depth. */
static inline struct depth_key depth_key_behind(uint16_t depth)
{
    return (struct depth_key){(uint64_t)(UINT16_MAX - depth) << 32 | UINT32_MAX, UINTPTR_MAX};
}

/* Work whose `order` is 0 goes behind all of its depth that have come before. */
void depth_order_add(struct depth_order *order, struct work *work);
void depth_order_remove(struct depth_order *order, struct work *work);
/* The nearest task on that side of the place, or NULL. A zeroed place is before all of them. */
struct work *depth_order_after(const struct depth_order *order, struct depth_key key);
struct work *depth_order_before(const struct depth_order *order, struct depth_key key);

#endif
