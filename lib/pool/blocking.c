/* blocking.c: runs calls that block, without a worker.
 * A server claims the caller's waiter as it starts the call, and resumes it only at the end, so
 * cancellation can remove a queued call but never abandon a running one. */
#include "pool/blocking.h"

#include "forkjoin/fork.h"
#include "pool/pool.h"
#include "workers/aside.h"
#include "workers/crowding.h"
#include "workers/threads.h"

#include <stdlib.h>

struct blocking_call {
    struct waiter waiter;
    struct work work; /* the mail for a new server, whose first call this is */
    struct context context;
    struct wait_hook wait_hook;
    struct thread *thread; /* once it runs */
    weir_pool *pool;
    weir_fn *fn;
    void *arg;
    bool is_nested; /* in another, however indirectly */
    bool is_early;  /* its caller: see workers/crowding.h */
};

/* A thread that has stepped aside to run others' calls, for as long as they keep coming. */
struct server {
    struct link link;
    struct thread *thread;
    struct waiter *handed; /* under the lock: a claimed call, given while it was idle */
};

/* ---- Places ---- */

/* Needs the lock. Whether fewer calls than the limit are at work, rather than asleep in weir. */
static bool blocking_has_slack(struct blocking *blocking)
{
    int asleep = MAXIMUM(atomic_get(&blocking->waiting, RELAXED), blocking->parents);
    return blocking->running - asleep < blocking->most_running;
}

/* Needs the lock. Calls that hold places may be waiting for one that they started, through a loop
 * or a task, and the rest need never return. If none has moved for a while, those that wait for
 * tasks lend their places to nested calls. If that is not enough, nested calls get further places:
 * one at first, and twice as many each time, since the nest may be deep. Neither lets more
 * than the limit be at work. */
static bool blocking_has_place(struct blocking *blocking, bool is_nested, bool has_waited)
{
    int above = blocking->running - blocking->most_running, unlent = above - blocking->parents;
    if (above < 0) {
        blocking->lends = false;
        blocking->further_places = 0;
        return true;
    }
    if (!blocking_has_slack(blocking))
        return false;
    if (has_waited && clock_now() - blocking->last_start >= SETTLING_TIME) {
        blocking->lends = true;
        blocking->further_places = MAXIMUM(2 * unlent + 1, 0);
    }
    return is_nested && blocking->lends && unlent < blocking->further_places;
}

/* Needs the lock, and releases it. The deepest go first, so that a tree opens depth first. */
static int blocking_await_nested_place(struct blocking *blocking, struct waiter *waiter)
{
    struct link *previous = blocking->nested_callers.last;
    waiter->result = context_read()->depth;
    while (previous && CONTAINER_OF(previous, struct watch, link)->waiter->result < waiter->result)
        previous = previous->previous;
    waiter->watch.waiter = waiter;
    list_insert_after(&blocking->nested_callers, previous, &waiter->watch.link);
    return waiter_park_listed(waiter, &blocking->nested_callers, &blocking->lock,
                              deadline_after(SETTLING_TIME));
}

static int blocking_take_place(weir_pool *pool, bool is_nested)
{
    struct blocking *blocking = &pool->blocking;
    int status = -ETIMEDOUT;
    for (bool has_waited = false; status == -ETIMEDOUT; has_waited = true) {
        lock_acquire(&blocking->lock);
        if (blocking_has_place(blocking, is_nested, has_waited)) {
            blocking->running++;
            blocking->last_start = clock_coarse();
            lock_release(&blocking->lock);
            return 0;
        }
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_BLOCKING_CALL, pool);
        status = is_nested
                     ? blocking_await_nested_place(blocking, &waiter)
                     : waiter_park_in(&waiter, &blocking->callers, &blocking->lock, WEIR_FOREVER);
    }
    return status;
}

/* Needs the lock. Returns the caller that now has a place, if any, to be resumed. */
static struct waiter *blocking_grant_place(struct blocking *blocking)
{
    struct waiter *next = blocking_has_place(blocking, true, false)
                              ? waiters_claim_first(&blocking->nested_callers)
                              : NULL;
    if (next)
        blocking->last_start = clock_coarse();
    else if (blocking->running < blocking->most_running)
        next = waiters_claim_first(&blocking->callers);
    blocking->running += next != NULL;
    return next;
}

/* The same, for a call that ends. */
static struct waiter *blocking_pass_place(struct blocking *blocking)
{
    blocking->running--;
    return blocking_grant_place(blocking);
}

static void blocking_leave_place(struct blocking *blocking)
{
    lock_acquire(&blocking->lock);
    struct waiter *next = blocking_pass_place(blocking);
    lock_release(&blocking->lock);
    waiters_resume(next);
}

/* Thieves of the call's forks have its hook too. */
static void blocking_count_parent(const struct wait_hook *hook, const struct waiter *waiter,
                                  int change)
{
    struct blocking_call *call = CONTAINER_OF(hook, struct blocking_call, wait_hook);
    struct blocking *blocking = &call->pool->blocking;
    if (!waiter->is_parent || waiter->thread != call->thread)
        return;
    crowding_count_parent(&call->pool->scheduler, call->is_early, change);
    lock_acquire(&blocking->lock);
    blocking->parents += change;
    struct waiter *next = blocking_grant_place(blocking);
    lock_release(&blocking->lock);
    waiters_resume(next);
}

static void blocking_before_wait(const struct wait_hook *hook, const struct context *context,
                                 const struct waiter *waiter)
{
    (void)context;
    blocking_count_parent(hook, waiter, 1);
}

static void blocking_after_wait(const struct wait_hook *hook, const struct context *context,
                                const struct waiter *waiter)
{
    (void)context;
    blocking_count_parent(hook, waiter, -1);
}

/* The call is the program's own, so block_signals covers only the time between calls. */
static void blocking_run(void *arg)
{
    struct blocking_call *call = arg;
    struct thread *thread = call->thread = current_thread;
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

/* ---- Servers ---- */

/* Needs the lock. Returns the server's next call, or NULL if none has come for a while. */
static struct waiter *blocking_await_call(weir_pool *pool, struct server *self)
{
    struct blocking *blocking = &pool->blocking;
    weir_time deadline = deadline_after(BURST_TIME);
    while (!self->handed && !atomic_get(&pool->scheduler.is_stopping, SEQ_CST) &&
           !deadline_has_passed(deadline)) {
        lock_release(&blocking->lock);
        thread_park(self->thread, deadline);
        lock_acquire(&blocking->lock);
    }
    if (!self->handed) {
        list_remove(&blocking->idle_servers, &self->link);
        blocking->servers--;
    }
    return self->handed;
}

static void blocking_serve(void *first_call)
{
    struct blocking_call *call = first_call;
    weir_pool *pool = call->pool;
    struct blocking *blocking = &pool->blocking;
    for (struct waiter *next = &call->waiter; next;) {
        call = CONTAINER_OF(next, struct blocking_call, waiter);
        blocking_run(call);

        struct server self = {.thread = current_thread};
        lock_acquire(&blocking->lock);
        if (!(self.handed = waiters_claim_first(&blocking->calls)))
            list_append(&blocking->idle_servers, &self.link);
        /* Only now, so that the next call finds this server. */
        struct waiter *to_resume = blocking_pass_place(blocking);
        waiter_chain(&to_resume, &call->waiter);
        lock_release(&blocking->lock);
        waiters_resume(to_resume);

        lock_acquire(&blocking->lock);
        next = blocking_await_call(pool, &self);
        lock_release(&blocking->lock);
    }
}

static void blocking_begin_serving(struct work *work, struct pool_thread *self, int refusal)
{
    (void)refusal;
    executor_job(&self->executor)->work = NULL;
    aside_run(self, blocking_serve, CONTAINER_OF(work, struct blocking_call, work));
}

/* Needs the lock, and releases it. One of the two is not NULL. */
static int blocking_hand_over(struct blocking_call *call, struct link *idle,
                              struct pool_thread *fresh)
{
    struct blocking *blocking = &call->pool->blocking;
    struct server *server = idle ? CONTAINER_OF(idle, struct server, link) : NULL;
    struct thread *thread = server ? server->thread : NULL;
    (void)waiter_claim(&call->waiter, 0);
    if (server) {
        list_remove(&blocking->idle_servers, idle);
        server->handed = &call->waiter;
    }
    blocking->servers += !server;
    lock_release(&blocking->lock);
    if (server)
        thread_unpark(thread);
    else
        mail_deliver(fresh, &call->work);
    return waiter_park(&call->waiter, WEIR_FOREVER);
}

/* Returns 0 once the call has run and left its place, or an error. */
static int blocking_call_elsewhere(struct blocking_call *call)
{
    struct blocking *blocking = &call->pool->blocking;
    lock_acquire(&blocking->lock);
    for (bool has_asked = false; !blocking->idle_servers.last; has_asked = true) {
        /* The servers that there are may all be waiting for a nested call. */
        bool may_wait = blocking->servers > 0 && !call->is_nested;
        if (has_asked && may_wait) {
            call->waiter.scopes[0] = call->context.scope;
            return waiter_park_in(&call->waiter, &blocking->calls, &blocking->lock, WEIR_FOREVER);
        }
        lock_release(&blocking->lock);
        struct pool_thread *thread =
            threads_insist(&call->pool->scheduler, may_wait ? FOR_SERVER : FOR_VITAL_SERVER);
        if (!thread && !may_wait)
            return -EAGAIN;
        lock_acquire(&blocking->lock);
        if (thread)
            return blocking_hand_over(call, NULL, thread);
    }
    return blocking_hand_over(call, blocking->idle_servers.last, NULL);
}

int blocking_call(weir_pool *pool, weir_fn *fn, void *arg)
{
    struct blocking_call call = {
        .work.run = blocking_begin_serving, .pool = pool, .fn = fn, .arg = arg};
    context_inherit(&call.context, context_read());
    call.is_nested = call.context.lineage & LINEAGE_OF_BLOCKING_CALL;
    call.context.lineage |= LINEAGE_OF_BLOCKING_CALL;
    call.wait_hook =
        (struct wait_hook){blocking_before_wait, blocking_after_wait, call.context.wait_hooks};
    call.context.wait_hooks = &call.wait_hook;
    call.context.fork_queue = NULL;
    call.context.theft = NULL;
    call.context.shares_threads = false;
    context_read_float_mode(&call.context, &call);
    int status = blocking_take_place(pool, call.is_nested);
    if (status)
        return status;
    waiter_init(&call.waiter, WAIT_BLOCKING_CALL, pool);
    struct pool_thread *self = pool_current_thread(pool);
    call.is_early = self && self->is_early;
    bool is_in_place = self && !self->is_guest && executor_job_is_alone(&self->executor);
    if (is_in_place)
        aside_call(&call.waiter, blocking_run, &call);
    else
        status = blocking_call_elsewhere(&call);
    if (is_in_place || status)
        blocking_leave_place(&pool->blocking);
    return status ? status : call.waiter.result;
}
