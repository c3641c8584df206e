/* barrier.h: a team's barrier, which can be broken, and the count of members that have left.
 *
 * Members arrive up a combining tree, and wait at the first node where they are not the last. The
 * last releases them on its way back, so both ways take time that grows as the logarithm of the
 * size. A member that leaves, or gives up a wait, breaks every barrier that it has not passed. */
#ifndef TEAM_BARRIER_H
#define TEAM_BARRIER_H

#include "helpers/tree.h"
#include "team/event_count.h"

struct barrier {
    struct event_count only_node; /* if one is enough */
    OWN_CACHE_LINE struct event_count *nodes;
    struct tree_node *leaving_nodes;
    struct scope *scope; /* cancelling it ends every wait */
    int size;
    bool may_spin;
    OWN_CACHE_LINE ATOMIC(uint64_t) last_whole; /* every later barrier is broken */
    ATOMIC(unsigned) staying;                   /* the root of the tree by which members leave */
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
    atomic_set(&barrier->staying, tree_root_count(size) + 1, RELAXED);
}

/* A member's last step, after it has broken the barrier. Returns how many of the root's counts it
 * must release. Rank 0 has one of its own, so that it can spin until only its counts are left. */
static inline unsigned barrier_leave(struct barrier *barrier, int rank)
{
    return (unsigned)tree_arrive(barrier->leaving_nodes, barrier->size, rank) + (rank == 0);
}

/* Returns whether these were the last. */
static inline bool barrier_release(struct barrier *barrier, unsigned counts)
{
    /* Release and acquire: the last has seen all that the others did. */
    return counts > 0 &&
           atomic_sub(&barrier->staying, counts, FAULT_POINT(team_leave, ACQ_REL)) == counts;
}

static inline bool barrier_has_only(struct barrier *barrier, unsigned counts)
{
    /* Acquire: pairs with barrier_release(). */
    return atomic_get(&barrier->staying, ACQUIRE) == counts;
}

#endif
