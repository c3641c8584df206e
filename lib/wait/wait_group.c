/* wait_group.c: the way down to zero. */
#include "wait/wait_group.h"

#include "wait/wake.h"

/* With a compare-and-swap, workers that came together would each fail once for every other. */
void wait_group_subtract(struct wait_group *wait_group, size_t units)
{
    /* Release: pairs with wait_group_is_empty(). */
    if (atomic_sub(&wait_group->count, units, FAULT_POINT(count_down, RELEASE)) > units)
        return;
    struct waiter *claimed = NULL;
    lock_acquire(&wait_group->lock);
    (void)atomic_sub(&wait_group->busy_periods, 1, RELAXED);
    if (wait_group_is_empty(wait_group))
        waiters_claim_all(&wait_group->waiters, 0, &claimed);
    lock_release(&wait_group->lock);
    waiters_resume(claimed);
}
