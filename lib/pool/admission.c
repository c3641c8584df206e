/* admission.c: a spawn that finds no permit at hand. One from outside the pool's work queues for a
 * permit. A nested one queues too, but goes above capacity when its credit allows, or when the pool
 * has stalled for want of more tasks. */
#include "pool/admission.h"

#include "pool/credit.h"

struct request {
    weir_pool *pool;
    struct work *work;
    const struct patience *patience;
    struct credit *credit; /* NULL for an outside spawn */
    weir_time since;       /* when it was first held back */
    struct plea plea;
};

/* Thousands of spawners may be held back for long, so each looks less often as time passes. */
static weir_time request_next_period(struct request *request)
{
    weir_time now = clock_now();
    if (!request->since)
        request->since = now;
    return MINIMUM(MAXIMUM((now - request->since) / 8, STALL_CHECK_PERIOD), 4 * STALL_CHECK_PERIOD);
}

/* For a nested spawn that has been held back for another period. */
static void request_reconsider(struct request *request)
{
    struct permits *permits = &request->pool->permits;
    struct stall stall = pool_stall(request->pool);
    request->plea = (struct plea){.stall = stall, .held_for = clock_now() - request->since};
    if (stall.degree < STALL_LIKELY)
        return;
    size_t allowance = stall_allowance(request->pool, stall.duration);
    lock_acquire(&permits->lock);
    permits->stall_grants = allowance - MINIMUM(permits->debt, allowance);
    lock_release(&permits->lock);
}

/* Needs the permits' lock. If it fails, the watch is set, unless it is NULL. */
static bool request_borrow(struct request *request, struct watch *watch)
{
    struct permits *permits = &request->pool->permits;
    struct plea plea = request->plea;
    plea.has_grant = permits->stall_grants > 0 && request->patience->deadline != 0 &&
                     !credit_borrowers_will_wake(request->credit);
    if (!credit_borrow(request->credit, plea, watch))
        return false;
    permits->stall_grants -= plea.has_grant;
    permits_borrow(permits);
    request->work->lender = request->credit;
    return true;
}

/* Call with the lock held; it unlocks. Returns as admission_acquire does, or WAITER_UNCLAIMED
 * if the caller should try again. */
static int request_borrow_or_wait(struct request *request)
{
    struct permits *permits = &request->pool->permits;
    weir_time deadline = request->patience->deadline;
    bool waits = !deadline_has_passed(deadline);
    struct waiter waiter;
    struct watch watch = {.waiter = &waiter};
    waiter_init_cancellable(&waiter, WAIT_CAPACITY, request->pool);
    waiter.scopes[1] = request->patience->scope;

    bool borrows = request->credit && request_borrow(request, waits ? &watch : NULL);
    if (borrows || !waits) {
        permits_relax(permits);
        lock_release(&permits->lock);
        return borrows ? 0 : deadline == 0 ? -EAGAIN : -ETIMEDOUT;
    }
    if (!request->credit) {
        int outcome = waiter_park_in(&waiter, &permits->waiters, &permits->lock, deadline);
        return outcome ? outcome : waiter.result;
    }

    weir_time next_look = deadline_after(request_next_period(request));
    int outcome =
        waiter_park_in(&waiter, &permits->waiters, &permits->lock, MINIMUM(deadline, next_look));
    credit_unwatch(request->credit, &watch);
    if (outcome == -ETIMEDOUT)
        request_reconsider(request);
    return outcome == -ETIMEDOUT || outcome == -EAGAIN ? WAITER_UNCLAIMED : outcome;
}

static int request_try(struct request *request, struct permit_cache *permit_cache)
{
    weir_pool *pool = request->pool;
    const struct context *context = context_read();
    struct permits *permits = &pool->permits;
    struct waiter *served = NULL;
    bool was_contended = !lock_try_if_free(&permits->lock);
    if (was_contended)
        lock_acquire(&permits->lock);
    if (permits->closing &&
        (!context_is_inside(context, pool) || atomic_get(&pool->scheduler.is_stopping, RELAXED))) {
        lock_release(&permits->lock);
        return -ESHUTDOWN;
    }
    bool taken = permits_take(permits, permit_cache, was_contended, &served);
    if (!taken && request->patience->is_exempt) {
        permits_borrow(permits);
        taken = true;
    }
    if (!taken && !served && context->activity)
        request->credit = credit_of(context->activity);
    bool lacks_memory = context->activity && !request->credit;
    if (!taken && !served && !lacks_memory)
        return request_borrow_or_wait(request);
    permits_relax(permits);
    lock_release(&permits->lock);
    waiters_resume(served);
    return taken ? 0 : served ? WAITER_UNCLAIMED : -ENOMEM;
}

int admission_acquire(weir_pool *pool, struct permit_cache *permit_cache, struct work *work,
                      const struct patience *patience)
{
    if (permits_take_quickly(&pool->permits, permit_cache))
        return 0;
    struct request request = {.pool = pool, .work = work, .patience = patience};
    int status;
    do
        status = request_try(&request, permit_cache);
    while (status == WAITER_UNCLAIMED);
    return status;
}
