/* wait_group.c: the way down to zero. */
#include "wait/wait_group.h"

#include "wait/wake.h"

void wait_group_subtract(struct wait_group *wait_group, size_t units)
{
    size_t count = atomic_get(&wait_group->count, RELAXED);
    /* Release: pairs with the subtraction below, which passes it on through the lock. */
    while (count > units) {
        if (atomic_cas(&wait_group->count, &count, count - units, RELEASE))
            return;
    }
    struct waiter *claimed = NULL;
    lock_acquire(&wait_group->lock);
    /* Acquire: pairs with the swap above. */
    if (atomic_sub(&wait_group->count, units, ACQ_REL) == units)
        waiters_claim_all(&wait_group->waiters, 0, &claimed);
    lock_release(&wait_group->lock);
    waiters_resume(claimed);
}
