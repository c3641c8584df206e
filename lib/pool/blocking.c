/* blocking.c: runs calls that block, without a worker.
 * A thread claims the caller's waiter as it starts the call, and resumes it only at the end, so
 * cancellation can remove a queued call but never abandon a running one. */
#include "pool/blocking.h"

#include "base/ration.h"
#include "forkjoin/fork.h"
#include "pool/pool.h"
#include "workers/aside.h"
#include "workers/threads.h"

#include <stdlib.h>

struct blocking_call {
    struct waiter waiter;
    struct context context;
    weir_pool *pool;
    weir_fn *fn;
    void *arg;
    bool is_nested; /* in another, however indirectly */
};

struct blocking_thread {
    struct link link;
    weir_pool *pool;
    struct thread *thread;
    struct os_thread os_thread;
    struct waiter *handed; /* under the lock: a claimed call, given while it was idle or new */
};

/* ---- Places ---- */

/* Needs the lock. Calls that hold every place may be waiting for one that they started, through a
 * loop or a task. If none has moved for a while, that one gets a place above the limit. */
static bool blocking_has_place(struct blocking *blocking, bool has_waited)
{
    return blocking->running < blocking->most_running ||
           (has_waited && atomic_get(&blocking->waiting, RELAXED) >= blocking->running &&
            clock_now() - blocking->last_start >= BLOCKING_STANDSTILL);
}

static int blocking_take_place(weir_pool *pool, bool is_nested)
{
    struct blocking *blocking = &pool->blocking;
    int status = -ETIMEDOUT;
    for (bool has_waited = false; status == -ETIMEDOUT; has_waited = true) {
        lock_acquire(&blocking->lock);
        if (blocking_has_place(blocking, has_waited)) {
            blocking->running++;
            blocking->last_start = clock_coarse();
            lock_release(&blocking->lock);
            return 0;
        }
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_BLOCKING_CALL, pool);
        status = waiter_park_in(&waiter, is_nested ? &blocking->nested_callers : &blocking->callers,
                                &blocking->lock,
                                is_nested ? deadline_after(BLOCKING_STANDSTILL) : WEIR_FOREVER);
    }
    return status;
}

/* Needs the lock. Returns the caller that now has the place, if any, to be resumed. */
static struct waiter *blocking_pass_place(struct blocking *blocking)
{
    struct waiter *next = waiters_claim_first(&blocking->nested_callers);
    if (next)
        blocking->last_start = clock_coarse();
    else if (blocking->running <= blocking->most_running)
        next = waiters_claim_first(&blocking->callers);
    blocking->running -= !next;
    return next;
}

static void blocking_leave_place(struct blocking *blocking)
{
    lock_acquire(&blocking->lock);
    struct waiter *next = blocking_pass_place(blocking);
    lock_release(&blocking->lock);
    waiters_resume(next);
}

/* The call is the program's own, so block_signals covers only the time between calls. */
static void blocking_run(void *arg)
{
    struct blocking_call *call = arg;
    struct thread *thread = current_thread;
    sigset_t own_signals;
    (void)float_mode_set(call->context.float_mode);
    os_thread_swap_signal_mask(&call->pool->creator_signals, &own_signals);
    thread->runs_blocking_calls = true;
    thread->sleepers = &call->pool->blocking.waiting;
    call->waiter.result = context_call(&call->context, call->fn, call->arg);
    thread->sleepers = NULL;
    thread->runs_blocking_calls = false;
    os_thread_set_signal_mask(&own_signals);
}

/* ---- Threads ---- */

static void blocking_thread_free(struct blocking_thread *self)
{
    ration_count(-1, self->pool->options.stack_size);
    if (self->thread)
        thread_release(self->thread);
    free(self);
}

static void blocking_thread_join(struct blocking_thread *self)
{
    if (self) {
        os_thread_join(&self->os_thread);
        blocking_thread_free(self);
    }
}

/* The default pool is never closed, and a thread that is not joined keeps its stack. */
static bool blocking_reap(struct blocking *blocking)
{
    if (!atomic_get(&blocking->has_retired, SEQ_CST))
        return false;
    lock_acquire(&blocking->lock);
    struct blocking_thread *retired = blocking->retired;
    bool is_joined = os_thread_try_join(&retired->os_thread);
    if (is_joined) {
        blocking->retired = NULL;
        atomic_set(&blocking->has_retired, false, RELAXED);
    }
    lock_release(&blocking->lock);
    if (is_joined)
        blocking_thread_free(retired);
    return !is_joined;
}

/* Needs the lock. Returns the next call, or NULL when it is time to go. */
static struct waiter *blocking_next(struct blocking *blocking, struct blocking_thread *self,
                                    struct waiter *finished)
{
    struct waiter *next = waiters_claim_first(&blocking->calls);
    if (!next)
        list_append(&blocking->idle, &self->link);
    /* Only now, so that the next call finds this thread. */
    struct waiter *to_resume = blocking_pass_place(blocking);
    waiter_chain(&to_resume, finished);
    lock_release(&blocking->lock);
    waiters_resume(to_resume);
    lock_acquire(&blocking->lock);
    if (next)
        return next;
    weir_time deadline = deadline_after(SPARE_THREAD_LIFE);
    while (!self->handed && !blocking->is_closing && !deadline_has_passed(deadline)) {
        lock_release(&blocking->lock);
        thread_park(self->thread, deadline);
        lock_acquire(&blocking->lock);
    }
    if (!self->handed)
        list_remove(&blocking->idle, &self->link);
    return self->handed;
}

/* Needs the lock, and releases it. */
static void blocking_retire(struct blocking *blocking, struct blocking_thread *self)
{
    struct blocking_thread *previous = blocking->retired;
    struct waiter *closer = --blocking->threads == 0 ? blocking->closer : NULL;
    blocking->retired = self;
    atomic_set(&blocking->has_retired, true, SEQ_CST);
    idle_alert_monitor(&self->pool->scheduler);
    lock_release(&blocking->lock);
    if (closer && waiter_claim(closer, 0))
        waiter_resume(closer);
    current_thread = NULL;
    blocking_thread_join(previous);
}

static void *blocking_main(void *arg)
{
    struct blocking_thread *self = arg;
    weir_pool *pool = self->pool;
    struct blocking *blocking = &pool->blocking;
    os_thread_name(pool->options.name, "-block");
    placement_unbind(pool->scheduler.placement);
    os_thread_set_signal_mask(&pool->scheduler.signal_mask);
    current_thread = self->thread;

    lock_acquire(&blocking->lock);
    for (struct waiter *waiter = self->handed; waiter;
         waiter = blocking_next(blocking, self, waiter)) {
        self->handed = NULL;
        lock_release(&blocking->lock);
        blocking_run(CONTAINER_OF(waiter, struct blocking_call, waiter));
        lock_acquire(&blocking->lock);
    }
    blocking_retire(blocking, self);
    return NULL;
}

/* Needs the lock. Returns 0 or a negative errno. A call that could not wait for another thread is
 * not held to the ration. */
static int blocking_thread_start(weir_pool *pool, bool may_wait, struct blocking_thread **started)
{
    size_t stack_size = pool->options.stack_size;
    struct blocking_thread *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    if (may_wait && ration_take(&pool->scheduler.prober, stack_size) != CEILING_COUNT) {
        free(self);
        return -EAGAIN;
    }
    ration_count(!may_wait, stack_size);
    self->pool = pool;
    self->thread = thread_acquire();
    int status =
        self->thread ? os_thread_start(&self->os_thread, stack_size, blocking_main, self) : -ENOMEM;
    if (status) {
        blocking_thread_free(self);
        return status;
    }
    pool->blocking.threads++;
    *started = self;
    return 0;
}

static bool blocking_call_may_wait(const struct blocking_call *call)
{
    return call->pool->blocking.threads > 0 && !call->is_nested;
}

/* Starts threads for callers that would have passed on a nice value or a policy of their own. */
static void blocking_supply(weir_pool *pool)
{
    struct blocking *blocking = &pool->blocking;
    struct waiter *refused = NULL;
    lock_acquire(&blocking->lock);
    atomic_set(&blocking->wants_threads, false, RELAXED);
    for (struct link *link = blocking->calls.first, *next; link; link = next) {
        struct waiter *waiter = waiter_of_link(link);
        struct blocking_thread *taker;
        bool may_wait = blocking_call_may_wait(CONTAINER_OF(waiter, struct blocking_call, waiter));
        int status = blocking_thread_start(pool, may_wait, &taker);
        next = link->next;
        if (status && may_wait)
            continue;
        list_remove(&blocking->calls, link);
        waiter->is_passed = true;
        if (!waiter_claim(waiter, status))
            continue;
        if (status)
            waiter_chain(&refused, waiter);
        else
            taker->handed = waiter;
    }
    lock_release(&blocking->lock);
    waiters_resume(refused);
}

bool blocking_review(weir_pool *pool)
{
    if (atomic_get(&pool->blocking.wants_threads, SEQ_CST))
        blocking_supply(pool);
    return blocking_reap(&pool->blocking);
}

/* Returns 0 once the call has run and left its place, or an error. */
static int blocking_call_elsewhere(struct blocking_call *call)
{
    struct scheduler *scheduler = &call->pool->scheduler;
    struct blocking *blocking = &call->pool->blocking;
    struct blocking_thread *taker = NULL;
    int status = 0;
    lock_acquire(&blocking->lock);
    bool may_wait = blocking_call_may_wait(call);
    bool needs_monitor =
        !blocking->idle.last && !FAULT_POINT(may_start, threads_may_be_started_here(scheduler));
    if (needs_monitor) {
        atomic_set(&blocking->wants_threads, true, SEQ_CST);
        idle_hurry_monitor(scheduler);
    } else if (!blocking->idle.last) {
        status = blocking_thread_start(call->pool, may_wait, &taker);
    }
    if (needs_monitor || (status && may_wait)) {
        call->waiter.scopes[0] = call->context.scope;
        return waiter_park_in(&call->waiter, &blocking->calls, &blocking->lock, WEIR_FOREVER);
    }
    if (status) {
        lock_release(&blocking->lock);
        return status;
    }
    if (!taker) {
        taker = CONTAINER_OF(blocking->idle.last, struct blocking_thread, link);
        list_remove(&blocking->idle, &taker->link);
    }
    struct thread *thread = taker->thread;
    (void)waiter_claim(&call->waiter, 0);
    taker->handed = &call->waiter;
    lock_release(&blocking->lock);
    thread_unpark(thread);
    return waiter_park(&call->waiter, WEIR_FOREVER);
}

int blocking_call(weir_pool *pool, weir_fn *fn, void *arg)
{
    struct blocking_call call = {.pool = pool, .fn = fn, .arg = arg};
    context_inherit(&call.context, context_read());
    call.is_nested = call.context.lineage & LINEAGE_OF_BLOCKING_CALL;
    call.context.lineage |= LINEAGE_OF_BLOCKING_CALL;
    call.context.fork_queue = NULL;
    call.context.theft = NULL;
    call.context.shares_threads = false;
    context_read_float_mode(&call.context, &call);
    int status = blocking_take_place(pool, call.is_nested);
    if (status)
        return status;
    waiter_init(&call.waiter, WAIT_BLOCKING_CALL, pool);
    struct pool_thread *self = pool_current_thread(pool);
    bool is_in_place = self && !self->is_guest && executor_job_is_alone(&self->executor);
    if (is_in_place)
        aside_call(&call.waiter, blocking_run, &call);
    else
        status = blocking_call_elsewhere(&call);
    if (is_in_place || status)
        blocking_leave_place(&pool->blocking);
    return status ? status : call.waiter.result;
}

void blocking_close(struct blocking *blocking)
{
    struct waiter closer;
    waiter_init(&closer, WAIT_BLOCKING_CALL, blocking);
    lock_acquire(&blocking->lock);
    blocking->is_closing = true;
    blocking->closer = &closer;
    bool waits = blocking->threads > 0;
    for (struct link *link = blocking->idle.first; link; link = link->next)
        thread_unpark(CONTAINER_OF(link, struct blocking_thread, link)->thread);
    lock_release(&blocking->lock);
    if (waits)
        (void)waiter_park(&closer, WEIR_FOREVER);
    blocking->closer = NULL;
    blocking_thread_join(blocking->retired);
}
