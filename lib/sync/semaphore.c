/* semaphore.c: permits, handed straight to the longest waiter. */
#include "platform/misuse.h"
#include "pool/pool.h"

#include <stdlib.h>

struct weir_semaphore {
    struct lock lock;
    uint16_t generation;
    bool is_held; /* it began with permits, so whoever acquires one probably owes it back */
    uint64_t permits;
    struct list waiters;
};

int weir_semaphore_create(weir_semaphore **semaphore, int permits)
{
    if (!semaphore)
        return -EINVAL;
    int status = permits < 0 ? -EINVAL : process_prepare();
    *semaphore = status ? NULL : malloc(sizeof **semaphore);
    if (!*semaphore)
        return status ? status : -ENOMEM;
    **semaphore = (weir_semaphore){
        .generation = process_generation, .is_held = permits > 0, .permits = (uint64_t)permits};
    return 0;
}

/* Where to note that the caller holds it, or NULL. */
static struct holdings *semaphore_holdings(const weir_semaphore *semaphore)
{
    struct executor *executor = semaphore->is_held ? current_executor() : NULL;
    return executor ? &executor->fibers.current->holdings : NULL;
}

static int semaphore_take(weir_semaphore *semaphore, weir_time timeout)
{
    lock_acquire(&semaphore->lock);
    bool has_permit = semaphore->permits > 0;
    if (has_permit || timeout <= 0) {
        semaphore->permits -= has_permit;
        lock_release(&semaphore->lock);
        return has_permit ? 0 : -ETIMEDOUT;
    }
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_SEMAPHORE, semaphore);
    return waiter_park_in(&waiter, &semaphore->waiters, &semaphore->lock, deadline_after(timeout));
}

int weir_semaphore_acquire(weir_semaphore *semaphore, weir_time timeout)
{
    if (!semaphore)
        return -EINVAL;
    if (semaphore->generation != process_generation)
        return -ESTALE;
    waiter_cooperate(timeout);
    if (weir_cancelled())
        return -ECANCELED;
    struct holdings *holdings = semaphore_holdings(semaphore);
    int status = semaphore_take(semaphore, timeout);
    if (holdings && status == 0)
        holdings_add(holdings, semaphore);
    return status;
}

void weir_semaphore_release(weir_semaphore *semaphore)
{
    if (!semaphore || semaphore->generation != process_generation)
        return;
    struct holdings *holdings = semaphore_holdings(semaphore);
    if (holdings)
        holdings_remove(holdings, semaphore);
    lock_acquire(&semaphore->lock);
    struct waiter *waiter = waiters_claim_first(&semaphore->waiters);
    semaphore->permits += !waiter;
    lock_release(&semaphore->lock);
    waiters_resume(waiter);
}

void weir_semaphore_destroy(weir_semaphore *semaphore)
{
    if (semaphore && semaphore->generation == process_generation) {
        lock_acquire(&semaphore->lock);
        if (!list_is_empty(&semaphore->waiters))
            misuse("weir_semaphore_destroy: the semaphore still has waiters");
        lock_release(&semaphore->lock);
    }
    free(semaphore);
}
