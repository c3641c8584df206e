/* admission.c: a spawn that finds no permit at hand. One from outside weir's work queues for a
 * permit. One from inside goes above capacity, and queues only once its overdraft is used up. */
#include "pool/admission.h"

/* While the pool is above capacity there is no permit to look for, so this takes no lock. */
static bool admission_borrow_quickly(weir_pool *pool, struct parentage *child)
{
    const struct context *context = context_read();
    if (!permits_are_in_debt(&pool->permits) || !context->activity ||
        !context_is_inside(context, pool) || (child->word & CHILD_IS_CHARGED) ||
        overdraft_charge(pool, child) != 0)
        return false;
    if (permits_borrow_more(&pool->permits))
        return true;
    overdraft_refund(child);
    return false;
}

/* Call with the lock held; it unlocks. WAITER_UNCLAIMED: the caller should try again. */
static int admission_wait(weir_pool *pool, const struct patience *patience)
{
    struct permits *permits = &pool->permits;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_CAPACITY, pool);
    waiter.scopes[1] = patience->scope;
    permits_note_waiter(permits, &waiter);
    idle_alert_monitor(&pool->scheduler);
    if (!context_read()->activity)
        return waiter_park_in(&waiter, &permits->waiters, &permits->lock, patience->deadline);
    int outcome =
        overdraft_park_in(pool, &waiter, &permits->waiters, &permits->lock, patience->deadline);
    return outcome == -EAGAIN && !patience->is_insider ? WAITER_UNCLAIMED : outcome;
}

/* Needs the lock, and a full pool. Returns 0 if the task is let in above capacity, WAITER_UNCLAIMED
 * if it may wait, or else why not. */
static int admission_try_above(weir_pool *pool, struct parentage *child,
                               const struct patience *patience)
{
    const struct context *context = context_read();
    int status = patience->is_exempt ? 0
                 : context->activity ? overdraft_charge(pool, child)
                                     : FAULT_POINT(refuse_outsider, -EAGAIN);
    if (status == 0)
        permits_borrow(&pool->permits);
    if (status != -EAGAIN || patience->deadline == 0)
        return status;
    if (deadline_has_passed(patience->deadline))
        return -ETIMEDOUT;
    return patience->deadline == WEIR_FOREVER && context_is_in_hook_of(context, pool)
               ? -EDEADLK
               : WAITER_UNCLAIMED;
}

static int admission_try(weir_pool *pool, struct permit_cache *permit_cache,
                         struct parentage *child, const struct patience *patience)
{
    struct permits *permits = &pool->permits;
    struct waiter *served = NULL;
    bool was_contended = !lock_try_if_free(&permits->lock);
    if (was_contended)
        lock_acquire(&permits->lock);
    int status;
    if (atomic_get(&permits->is_closing, RELAXED) &&
        (!context_is_inside(context_read(), pool) ||
         atomic_get(&pool->scheduler.is_stopping, RELAXED)))
        status = -ESHUTDOWN;
    else if (permits_take(permits, permit_cache, was_contended, &served))
        status = 0;
    else if (served)
        status = WAITER_UNCLAIMED;
    else if ((status = admission_try_above(pool, child, patience)) == WAITER_UNCLAIMED)
        return admission_wait(pool, patience);
    permits_relax(permits);
    lock_release(&permits->lock);
    waiters_resume(served);
    return status;
}

int admission_acquire(weir_pool *pool, struct permit_cache *permit_cache, struct parentage *child,
                      const struct patience *patience)
{
    if (admission_borrow_quickly(pool, child) || permits_take_quickly(&pool->permits, permit_cache))
        return 0;
    int status;
    do
        status = admission_try(pool, permit_cache, child, patience);
    while (status == WAITER_UNCLAIMED);
    return status;
}
