/* blocking.c: runs calls that block, off the workers.
 * A thread claims the caller's waiter as it starts the call, and resumes it only at the end, so
 * cancellation can remove a queued call but never abandon a running one. */
#include "pool/blocking.h"

#include "forkjoin/fork.h"
#include "monitor/monitor.h"
#include "pool/pool.h"

#include <stdlib.h>

#define BLOCKING_STANDSTILL WEIR_MS(100)

struct blocking_call {
    struct waiter waiter;
    struct context context;
    weir_fn *fn;
    void *arg;
};

struct blocking_thread {
    struct link link;
    weir_pool *pool;
    struct thread *thread;
    struct os_thread os_thread;
    struct waiter *handed; /* under the lock: a claimed call, given while it was idle or new */
};

static void blocking_thread_free(struct blocking_thread *self)
{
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
static void blocking_reap(struct scheduler *scheduler)
{
    struct blocking *blocking = &CONTAINER_OF(scheduler, weir_pool, scheduler)->blocking;
    lock_acquire(&blocking->lock);
    if (blocking->retired && os_thread_try_join(&blocking->retired->os_thread)) {
        blocking_thread_free(blocking->retired);
        blocking->retired = NULL;
    }
    if (blocking->retired)
        monitor_send_errand(scheduler, blocking_reap);
    lock_release(&blocking->lock);
}

static struct waiter *blocking_claim_nested(struct blocking *blocking)
{
    struct waiter *nested = waiters_claim_first(&blocking->nested_calls);
    if (nested)
        blocking->last_start = clock_now();
    return nested;
}

/* Needs the lock. Returns the next call, or NULL when it is time to go. */
static struct waiter *blocking_next(struct blocking *blocking, struct blocking_thread *self,
                                    struct waiter *finished)
{
    bool is_extra = blocking->threads - blocking->leaving > blocking->most_threads;
    struct waiter *next = blocking_claim_nested(blocking);
    if (!next && !is_extra)
        next = waiters_claim_first(&blocking->calls);
    bool leaves = is_extra && !next;
    blocking->leaving += leaves;
    if (!next && !leaves)
        list_append(&blocking->idle, &self->link);
    /* Only now, so that the caller's next call finds this thread. */
    lock_release(&blocking->lock);
    waiter_resume(finished);
    lock_acquire(&blocking->lock);
    blocking->leaving -= leaves;
    if (next || leaves)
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
    monitor_send_errand(&self->pool->scheduler, blocking_reap);
    lock_release(&blocking->lock);
    if (closer && waiter_claim(closer, 0))
        waiter_resume(closer);
    current_thread = NULL;
    blocking_thread_join(previous);
}

/* The call is the program's own, so block_signals covers only the time between calls. */
static int blocking_run(const weir_pool *pool, struct blocking_call *call)
{
    (void)float_mode_set(call->context.float_mode);
    if (pool->options.block_signals)
        os_thread_set_signal_mask(&pool->creator_signals);
    int status = context_call(&call->context, call->fn, call->arg);
    if (pool->options.block_signals)
        os_thread_set_signal_mask(&pool->scheduler.signal_mask);
    return status;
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
    self->thread->runs_blocking_calls = true;

    lock_acquire(&blocking->lock);
    for (struct waiter *waiter = self->handed; waiter;
         waiter = blocking_next(blocking, self, waiter)) {
        struct blocking_call *call = CONTAINER_OF(waiter, struct blocking_call, waiter);
        self->handed = NULL;
        lock_release(&blocking->lock);
        (void)atomic_add(&blocking->running, 1, RELAXED);
        self->thread->sleepers = &blocking->waiting;
        waiter->result = blocking_run(pool, call);
        self->thread->sleepers = NULL;
        (void)atomic_sub(&blocking->running, 1, RELAXED);
        lock_acquire(&blocking->lock);
    }
    blocking_retire(blocking, self);
    return NULL;
}

/* Needs the lock. Returns 0 or a negative errno. */
static int blocking_thread_start(weir_pool *pool, struct blocking_thread **started)
{
    struct blocking_thread *self = calloc(1, sizeof *self);
    if (!self)
        return -ENOMEM;
    self->pool = pool;
    self->thread = thread_acquire();
    int status = self->thread ? os_thread_start(&self->os_thread, pool->options.stack_size,
                                                blocking_main, self)
                              : -ENOMEM;
    if (status == 0) {
        pool->blocking.threads++;
        *started = self;
        return 0;
    }
    if (self->thread)
        thread_release(self->thread);
    free(self);
    return status;
}

/* Needs the lock. Calls that hold every thread may be waiting for one that they started, through a
 * loop or a task. If none has moved for a while, that one gets a thread above the limit. */
static bool blocking_may_grow(struct blocking *blocking, bool has_waited)
{
    return blocking->threads - blocking->leaving < blocking->most_threads ||
           (has_waited && atomic_get(&blocking->waiting, RELAXED) >= blocking->threads &&
            clock_now() - blocking->last_start >= BLOCKING_STANDSTILL);
}

/* Returns 0 once the call has run, or an error. -ETIMEDOUT: a nested call should try again. */
static int blocking_try(weir_pool *pool, struct blocking_call *call, bool is_nested,
                        bool has_waited)
{
    struct blocking *blocking = &pool->blocking;
    struct blocking_thread *taker = NULL;
    int status = 0;
    waiter_init(&call->waiter, WAIT_BLOCKING_CALL, pool);
    lock_acquire(&blocking->lock);
    if (blocking->idle.last) {
        taker = CONTAINER_OF(blocking->idle.last, struct blocking_thread, link);
        list_remove(&blocking->idle, &taker->link);
    } else if (blocking_may_grow(blocking, has_waited)) {
        status = blocking_thread_start(pool, &taker);
        blocking->last_start = clock_now();
    }
    if (taker) {
        struct thread *thread = taker->thread;
        (void)waiter_claim(&call->waiter, 0);
        taker->handed = &call->waiter;
        lock_release(&blocking->lock);
        thread_unpark(thread);
        return waiter_park(&call->waiter, WEIR_FOREVER);
    }
    if (status && (blocking->threads == 0 || has_waited)) {
        lock_release(&blocking->lock);
        return status;
    }
    call->waiter.scopes[0] = call->context.scope;
    return waiter_park_in(&call->waiter, is_nested ? &blocking->nested_calls : &blocking->calls,
                          &blocking->lock,
                          is_nested ? deadline_after(BLOCKING_STANDSTILL) : WEIR_FOREVER);
}

int blocking_call(weir_pool *pool, weir_fn *fn, void *arg)
{
    struct blocking_call call = {.fn = fn, .arg = arg};
    context_inherit(&call.context, context_read());
    bool is_nested = call.context.lineage & LINEAGE_OF_BLOCKING_CALL;
    call.context.lineage |= LINEAGE_OF_BLOCKING_CALL;
    call.context.fork_queue = NULL;
    call.context.theft = NULL;
    context_read_float_mode(&call.context, &call);
    int status = blocking_try(pool, &call, is_nested, false);
    while (status == -ETIMEDOUT)
        status = blocking_try(pool, &call, is_nested, true);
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
