/* safepoint.h: lets another thread read a pool thread's fibers, and the pool's queues, whatever
 * that thread is doing.
 *
 * A thread is at a safepoint while it runs the program's code or is parked. It leaves before it
 * takes work from a queue, switches fibers or ends a task. A freeze stops it from leaving, so a
 * reader need wait only for the threads that have already left.
 *
 * The thread stores `is_entered` and then loads `attention`. The reader stores `attention`, and
 * loads `is_entered` after a heavy barrier. So at least one of them sees the other.
 *
 * The monitor takes a thread's worker away in the same manner. Since a spawn uses the worker from
 * within the safepoint, the thread can also hold the monitor off, with `is_holding`. */
#ifndef WAIT_SAFEPOINT_H
#define WAIT_SAFEPOINT_H

#include "platform/atomic.h"

#include <stdint.h>

enum {
    ATTENTION_FROZEN = 1, /* by the dump */
    ATTENTION_TAKING = 4, /* the monitor is taking its worker */
    /* There is no heavy barrier to stand in for a fence. */
    ATTENTION_ALWAYS = 2
};

struct safepoint {
    ATOMIC(bool) is_entered, is_holding;
    uint16_t generation;
    ATOMIC(unsigned) attention; /* with any bit set, leaving must call safepoint_leave_slowly */
};

/* The thread's first call, which leaves the safepoint. Until then `is_entered` must be true. */
void safepoint_start(struct safepoint *safepoint);
/* Finishes leaving, by waiting until any freeze is over. */
COLD void safepoint_leave_slowly(struct safepoint *safepoint);

static inline void safepoint_enter(struct safepoint *safepoint)
{
    /* Release: pairs with safepoint_is_entered(). */
    atomic_set_unannounced(&safepoint->is_entered, true, RELEASE);
}

/* The thread's store and load, which only the reader's heavy barrier keeps in order. */
static inline bool safepoint_needs_attention(struct safepoint *safepoint, ATOMIC(bool) * flag,
                                             bool value)
{
    atomic_set(flag, value, RELAXED);
    compiler_fence();
    unsigned attention = atomic_get(&safepoint->attention, RELAXED);
    compiler_fence();
    return UNLIKELY(attention);
}

static inline void safepoint_leave(struct safepoint *safepoint)
{
    if (safepoint_needs_attention(safepoint, &safepoint->is_entered, false))
        safepoint_leave_slowly(safepoint);
}

COLD void safepoint_hold_slowly(struct safepoint *safepoint);

/* Until safepoint_let_go, the thread keeps whatever worker it has. It must not park meanwhile. */
static inline void safepoint_hold(struct safepoint *safepoint)
{
    if (safepoint_needs_attention(safepoint, &safepoint->is_holding, true))
        safepoint_hold_slowly(safepoint);
}

static inline void safepoint_let_go(struct safepoint *safepoint)
{
    /* Release: pairs with safepoint_is_holding(). */
    atomic_set_unannounced(&safepoint->is_holding, false, RELEASE);
}

/* For another thread, which must call safepoint_barrier after freezing and again before thawing. */
void safepoint_freeze(struct safepoint *safepoint, unsigned cause);
void safepoint_barrier(void);
bool safepoint_is_entered(struct safepoint *safepoint);
bool safepoint_is_holding(struct safepoint *safepoint);
void safepoint_thaw(struct safepoint *safepoint, unsigned cause);

#endif
