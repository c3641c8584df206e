/* tally.h: a count of unfinished work that can be waited for.
 *
 * A worker that ends one piece keeps the unit as a float, and spends it on the next that it adds,
 * so a busy group's count is seldom written. It settles before it does anything else. */
#ifndef SCHEDULER_TALLY_H
#define SCHEDULER_TALLY_H

#include "platform/list.h"
#include "platform/lock.h"

/* Zeroed is empty. It reaches zero only under its lock, so whoever sees that there may free it. */
struct tally {
    ATOMIC(size_t) count;
    struct lock lock;
    struct list waiters;
};

struct tally_float {
    struct tally *tally;
    size_t units;
};

void tally_subtract(struct tally *tally, size_t units);

static inline void tally_settle(struct tally_float *held)
{
    if (held->units > 0) {
        size_t units = held->units;
        held->units = 0;
        tally_subtract(held->tally, units);
    }
}

/* `held` is the calling worker's, or NULL. */
static inline void tally_add(struct tally *tally, struct tally_float *held)
{
    if (held && held->units > 0 && held->tally == tally)
        held->units--;
    else
        (void)atomic_add(&tally->count, 1, RELAXED);
}

static inline void tally_defer(struct tally *tally, struct tally_float *held)
{
    if (held->tally != tally) {
        tally_settle(held);
        held->tally = tally;
    }
    held->units++;
}

#endif
