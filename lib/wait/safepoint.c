/* safepoint.c: both sides of a freeze. See safepoint.h. */
#include "wait/safepoint.h"

#include "base/thread.h"
#include "base/trace.h"
#include "platform/barrier.h"

void safepoint_start(struct safepoint *safepoint)
{
    safepoint->generation = process_generation;
    if (trace_is_on() || !barrier_is_asymmetric())
        (void)atomic_or(&safepoint->attention, ATTENTION_ALWAYS, RELAXED);
    safepoint_leave(safepoint);
}

void safepoint_leave_slowly(struct safepoint *safepoint)
{
    for (;;) {
        atomic_fence(); /* pairs with the reader's heavy barrier */
        /* Acquire: pairs with safepoint_thaw(). */
        unsigned attention = atomic_get(&safepoint->attention, ACQUIRE);
        /* A fork's child has nobody to thaw it. */
        if (!(attention & ATTENTION_FROZEN) || safepoint->generation != process_generation)
            return;
        safepoint_enter(safepoint);
        futex_wait(&safepoint->attention, attention, WEIR_FOREVER);
        atomic_set(&safepoint->is_entered, false, RELAXED);
    }
}

void safepoint_freeze(struct safepoint *safepoint)
{
    (void)atomic_or(&safepoint->attention, ATTENTION_FROZEN, RELAXED);
}

bool safepoint_is_entered(struct safepoint *safepoint)
{
    /* Acquire: pairs with safepoint_enter(). */
    return atomic_get(&safepoint->is_entered, ACQUIRE);
}

void safepoint_thaw(struct safepoint *safepoint)
{
    /* Release: pairs with safepoint_leave_slowly(). The reader's second barrier stands in for an
     * acquire in safepoint_try_leave(). */
    (void)atomic_and(&safepoint->attention, ~(unsigned)ATTENTION_FROZEN, RELEASE);
    futex_wake(&safepoint->attention);
}
