/* safepoint.c: both sides of a freeze. See safepoint.h. */
#include "wait/safepoint.h"

#include "base/thread.h"
#include "platform/barrier.h"
#include "platform/os_thread.h"

void safepoint_start(struct safepoint *safepoint)
{
    safepoint->generation = process_generation;
    if (!barrier_is_asymmetric())
        (void)atomic_or(&safepoint->attention, ATTENTION_ALWAYS, RELAXED);
    safepoint_leave(safepoint);
}

/* Returns the attention word if it has one of these causes in it, and otherwise 0. */
static unsigned safepoint_frozen_by(struct safepoint *safepoint, unsigned causes)
{
    atomic_fence(); /* pairs with safepoint_barrier() */
    /* Acquire: pairs with safepoint_thaw(). */
    unsigned attention = atomic_get(&safepoint->attention, ACQUIRE);
    /* A fork's child has nobody to thaw it. */
    return (attention & causes) && safepoint->generation == process_generation ? attention : 0;
}

void safepoint_leave_slowly(struct safepoint *safepoint)
{
    for (unsigned attention;
         (attention = safepoint_frozen_by(safepoint, ATTENTION_FROZEN | ATTENTION_TAKING));) {
        safepoint_enter(safepoint);
        futex_wait(&safepoint->attention, attention, WEIR_FOREVER);
        atomic_set(&safepoint->is_entered, false, RELAXED);
    }
}

void safepoint_hold_slowly(struct safepoint *safepoint)
{
    for (unsigned attention; (attention = safepoint_frozen_by(safepoint, ATTENTION_TAKING));)
        futex_wait(&safepoint->attention, attention, WEIR_FOREVER);
}

void safepoint_freeze(struct safepoint *safepoint, unsigned cause)
{
    (void)atomic_or(&safepoint->attention, cause, RELAXED);
}

void safepoint_barrier(void)
{
    /* If the kernel has withdrawn the barrier, threads that started before then do not fence. */
    if (!barrier_heavy())
        os_thread_sleep(TIME_SLICE);
}

bool safepoint_is_holding(struct safepoint *safepoint)
{
    /* Acquire: pairs with safepoint_let_go(). */
    return atomic_get(&safepoint->is_holding, ACQUIRE);
}

bool safepoint_is_entered(struct safepoint *safepoint)
{
    /* Acquire: pairs with safepoint_enter(). */
    return atomic_get(&safepoint->is_entered, ACQUIRE);
}

void safepoint_thaw(struct safepoint *safepoint, unsigned cause)
{
    /* Release: pairs with safepoint_frozen_by(). On the fast paths, the barrier before this stands
     * in for an acquire. */
    (void)atomic_and(&safepoint->attention, ~cause, RELEASE);
    futex_wake(&safepoint->attention);
}
