/* barrier.h: a combining-tree barrier that can be broken.
 *
 * Up to four members meet at each leaf, and the last of them goes on to the node above. On its way
 * back it releases the others, so both ways take time that grows as the logarithm of the size. A
 * member that leaves, or gives up a wait, breaks every barrier that it has not passed. */
#ifndef TEAM_BARRIER_H
#define TEAM_BARRIER_H

#include "team/event_count.h"

struct barrier {
    struct event_count only_node; /* if one is enough */
    OWN_CACHE_LINE struct event_count *nodes;
    struct scope *scope; /* cancelling it ends every wait */
    int size;
    bool may_spin;
    OWN_CACHE_LINE ATOMIC(uint64_t) last_whole; /* every later barrier is broken */
    ATOMIC(int) staying;                        /* members that have not left */
    ATOMIC(bool) has_had_waiters;
};

/* False if memory is short. Set the scope and may_spin next. */
bool barrier_init(struct barrier *barrier, int size);
void barrier_destroy(struct barrier *barrier);
/* `number` counts the member's barriers, from 1. Returns 0 or -ECANCELED. */
int barrier_pass(struct barrier *barrier, int rank, uint64_t number);
void barrier_break_after(struct barrier *barrier, uint64_t number);

/* It may be lowered until the first member arrives or leaves. */
static inline void barrier_set_size(struct barrier *barrier, int size)
{
    barrier->size = size;
    atomic_set(&barrier->staying, size, RELAXED);
}

/* A member's last act, after it has broken the barrier. Returns whether it was the last to leave.
 */
static inline bool barrier_leave(struct barrier *barrier)
{
    /* Release and acquire: the last has seen all that the others did. */
    return atomic_sub(&barrier->staying, 1, FAULT_POINT(team_leave, ACQ_REL)) == 1;
}

static inline bool barrier_is_left_to_one(struct barrier *barrier)
{
    /* Acquire: pairs with barrier_leave(). */
    return atomic_get(&barrier->staying, ACQUIRE) == 1;
}

#endif
