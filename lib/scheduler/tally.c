/* tally.c: the way down to zero. */
#include "scheduler/tally.h"

#include "scheduler/waiter.h"

void tally_subtract(struct tally *tally, size_t units)
{
    size_t count = atomic_get(&tally->count, RELAXED);
    /* Release: pairs with the subtraction below, which passes it on through the lock. */
    while (count > units) {
        if (atomic_cas(&tally->count, &count, count - units, RELEASE))
            return;
    }
    struct waiter *claimed = NULL;
    lock_acquire(&tally->lock);
    /* Acquire: pairs with the swap above. */
    if (atomic_sub(&tally->count, units, ACQ_REL) == units)
        waiters_claim_all(&tally->waiters, 0, &claimed);
    lock_release(&tally->lock);
    waiters_resume(claimed);
}
