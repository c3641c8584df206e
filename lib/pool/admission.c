/* admission.c: a spawn that finds no permit at hand. An outside one queues. A nested one also
 * queues, but borrows instead whenever its credit allows. */
#include "pool/admission.h"

#include "pool/credit.h"

struct request {
    weir_pool *pool;
    struct work *work;
    const struct patience *patience;
    struct credit *credit; /* NULL for an outside spawn */
    uint64_t completed;    /* by the pool, when last looked at */
    weir_time since;
    bool forces;
};

static uint64_t pool_completed(weir_pool *pool)
{
    uint64_t completed = 0;
    for (int index = 0; index < pool->worker_count; index++)
        completed += atomic_get(&pool->workers[index].counters.completed, RELAXED);
    return completed;
}

/* Whether no task has ended since the last look, and none but the caller is running now. */
static bool request_sees_standstill(struct request *request)
{
    weir_pool *pool = request->pool;
    unsigned word = atomic_get(&pool->idle.word, RELAXED);
    unsigned resting = idle_searching(word) + idle_sleeping(word) + !!pool_current_worker(pool);
    uint64_t before = request->completed;
    request->completed = pool_completed(pool);
    return request->completed == before && resting >= (unsigned)pool->worker_count;
}

static void request_reconsider(struct request *request)
{
    weir_time patience = credit_patience(request->credit, request_sees_standstill(request));
    request->forces = clock_now() - request->since >= patience;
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

    bool borrows =
        request->credit && credit_borrow(request->credit, request->forces, waits ? &watch : NULL);
    if (borrows) {
        permits_borrow(permits);
        request->work->lender = request->credit;
    }
    if (borrows || !waits) {
        permits_relax(permits);
        lock_release(&permits->lock);
        return borrows ? 0 : deadline == 0 ? -EAGAIN : -ETIMEDOUT;
    }
    if (!request->credit) {
        int outcome = waiter_park_in(&waiter, &permits->waiters, &permits->lock, deadline);
        return outcome ? outcome : waiter.result;
    }

    if (!request->since) {
        request->since = clock_now();
        request->completed = pool_completed(request->pool);
    }
    weir_time next_look = deadline_after(CREDIT_CHECK_PERIOD);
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
    lock_acquire(&permits->lock);
    if (permits->closing &&
        (!context_is_inside(context, pool) || atomic_get(&pool->is_stopping, RELAXED))) {
        lock_release(&permits->lock);
        return -ESHUTDOWN;
    }
    bool taken = permits_take(permits, permit_cache, &served);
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
