/* blocking.c: runs calls that block, off the workers.
 * A thread claims the caller's waiter as it starts the call, and resumes it only at the end, so
 * cancellation can remove a queued call but never abandon a running one. */
#include "scheduler/blocking.h"

#include "scheduler/pool.h"

#include <stdlib.h>

#define BLOCKING_IDLE_LIFE WEIR_SECONDS(10)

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

static void blocking_thread_join(struct blocking_thread *self)
{
    if (self) {
        os_thread_join(&self->os_thread);
        thread_release(self->thread);
        free(self);
    }
}

/* Needs the lock. Returns the next call, or NULL when it is time to go. */
static struct waiter *blocking_next(struct blocking *blocking, struct blocking_thread *self,
                                    struct waiter *finished)
{
    struct waiter *next = waiters_claim_first(&blocking->calls);
    if (!next)
        list_append(&blocking->idle, &self->link);
    /* Only now, so that the caller's next call finds this thread. */
    lock_release(&blocking->lock);
    waiter_resume(finished);
    lock_acquire(&blocking->lock);
    if (next)
        return next;
    weir_time deadline = deadline_after(BLOCKING_IDLE_LIFE);
    while (!self->handed && !blocking->is_closing && !deadline_has_passed(deadline)) {
        lock_release(&blocking->lock);
        thread_sleep(self->thread, deadline);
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
    placement_unbind(pool->placement);
    os_thread_set_signal_mask(&pool->creator_signals);
    current_thread = self->thread;
    self->thread->runs_blocking_calls = true;

    lock_acquire(&blocking->lock);
    for (struct waiter *waiter = self->handed; waiter;
         waiter = blocking_next(blocking, self, waiter)) {
        struct blocking_call *call = CONTAINER_OF(waiter, struct blocking_call, waiter);
        self->handed = NULL;
        lock_release(&blocking->lock);
        waiter->result = context_call(&call->context, call->fn, call->arg);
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

int blocking_call(weir_pool *pool, weir_fn *fn, void *arg)
{
    struct blocking *blocking = &pool->blocking;
    struct blocking_call call = {.context = context_inherit(context_read()), .fn = fn, .arg = arg};
    call.context.shelf = NULL;
    call.context.theft = NULL;
    waiter_init(&call.waiter, WAIT_BLOCKING_CALL, pool);

    struct blocking_thread *taker = NULL;
    int status = 0;
    lock_acquire(&blocking->lock);
    if (blocking->idle.last) {
        taker = CONTAINER_OF(blocking->idle.last, struct blocking_thread, link);
        list_remove(&blocking->idle, &taker->link);
    } else if (blocking->threads < blocking->most_threads) {
        status = blocking_thread_start(pool, &taker);
    }
    if (taker) {
        struct thread *thread = taker->thread;
        (void)waiter_claim(&call.waiter, 0);
        taker->handed = &call.waiter;
        lock_release(&blocking->lock);
        thread_wake(thread);
        status = waiter_park(&call.waiter, WEIR_FOREVER);
    } else if (blocking->threads > 0) {
        call.waiter.scopes[0] = call.context.scope;
        status = waiter_park_in(&call.waiter, &blocking->calls, &blocking->lock, WEIR_FOREVER);
    } else {
        lock_release(&blocking->lock);
    }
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
        thread_wake(CONTAINER_OF(link, struct blocking_thread, link)->thread);
    lock_release(&blocking->lock);
    if (waits)
        (void)waiter_park(&closer, WEIR_FOREVER);
    blocking->closer = NULL;
    blocking_thread_join(blocking->retired);
}
