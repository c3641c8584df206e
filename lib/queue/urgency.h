/* urgency.h: one word that says whether a pool may have queued work that goes before ordinary
 * tasks, so that a thread need not look for any each time that it chooses a job.
 *
 * A producer queues its work, fences, and sets the bit. A thread that has looked in vain clears the
 * bit, fences, and looks once more. So no such work stays queued with its bit clear. */
#ifndef QUEUE_URGENCY_H
#define QUEUE_URGENCY_H

#include "platform/atomic.h"

enum { URGENT_TASKS = 1, URGENT_FORKS = 2 };

/* Call after making such work visible, and before announcing it. */
static inline void urgency_note(ATOMIC(unsigned) * urgent, unsigned kind)
{
    atomic_fence(); /* pairs with the fence in find_urgent() */
    if (!(atomic_get(urgent, RELAXED) & kind))
        (void)atomic_or(urgent, kind, SEQ_CST);
}

#endif
