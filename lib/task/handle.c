/* handle.c: waiting for one task, and cancelling it. */
#include "task/handle.h"

#include "pending/limiter.h"
#include "pending/node.h"
#include "platform/misuse.h"

void handle_complete(weir_task *task, int status)
{
    struct waiter *claimed = NULL;
    lock_acquire(&task->lock);
    task->status = status;
    task->has_ended = true;
    waiters_claim_all(&task->waiters, 0, &claimed);
    for (struct link *link = task->watches.first; link; link = link->next) {
        struct waiter *waiter = CONTAINER_OF(link, struct watch, link)->waiter;
        if (waiter_claim(waiter, 0))
            waiter_chain(&claimed, waiter);
    }
    struct edge *successors = task->successors;
    task->successors = NULL;
    lock_release(&task->lock);
    waiters_resume(claimed);
    if (successors)
        edges_satisfy(successors, status != 0);
}

/* Needs the lock. A cancelled task must not stay held, or in a backlog. But a deadline or a token
 * tells nobody, so whoever waits for the task calls this too. Returns whether to call it again once
 * the task is cancelled. */
static bool handle_evict_if_cancelled(weir_task *task)
{
    /* Until the task has ended, its group and its node are alive. */
    if (task->has_ended)
        return false;
    weir_group *group = task_group(task);
    bool has_limiter = group && group->has_limiter;
    if (!has_limiter && !task->node)
        return false;
    if (!scope_verdict(task->scope))
        return true;
    if (task->node)
        node_evict(task->node);
    if (has_limiter)
        limiter_evict(group, task);
    return false;
}

/* Needs the lock, which is held again on return. */
static int handle_await(weir_task *task, weir_time deadline, struct scope *caller)
{
    bool watches = true;
    while (!task->has_ended) {
        watches = watches && handle_evict_if_cancelled(task);
        if (scope_verdict(caller))
            return -ECANCELED;
        if (deadline_has_passed(deadline))
            return -ETIMEDOUT;
        struct waiter waiter;
        waiter_init(&waiter, WAIT_TASK, task);
        waiter.scopes[0] = caller;
        waiter.scopes[1] = watches ? task->scope : NULL;
        waiter.awaited = !caller && deadline == WEIR_FOREVER ? &task->work : NULL;
        (void)waiter_park_in(&waiter, &task->waiters, &task->lock, deadline);
        PREFETCH_TO_WRITE(task->scope); /* a joiner frees it next, and a thief has read it */
        lock_acquire(&task->lock);
    }
    return 0;
}

int handle_check(const weir_task *task)
{
    return !task ? -EINVAL : task->generation != process_generation ? -ESTALE : 0;
}

bool handle_is_callers(const weir_task *task)
{
    const struct activity *activity = context_read()->activity;
    return activity && activity->work == &task->work;
}

/* Keeps the latest joined handles from being reused, so that a second join finds its own. */
static void handle_quarantine(weir_task *task)
{
    enum { QUARANTINED_HANDLES = 256 };
    static ATOMIC(weir_task *) quarantine[QUARANTINED_HANDLES];
    static ATOMIC(unsigned) count;
    scope_retire(task->scope);
    unsigned index = atomic_add(&count, 1, RELAXED) % QUARANTINED_HANDLES;
    /* Release and acquire: pairs with itself, one lap apart. */
    weir_task *oldest = atomic_swap(&quarantine[index], task, ACQ_REL);
    if (oldest)
        block_free_in_class(oldest, block_class_for(sizeof *oldest));
}

static void handle_unlock(weir_task *task)
{
    bool is_unused = task->is_joined && task->visitors == 0;
    lock_release(&task->lock);
    /* ASan has a quarantine of its own, and reports more. */
    if (is_unused && DEBUG_BUILD && !asan_is_present())
        handle_quarantine(task);
    else if (is_unused)
        task_free(task);
}

int weir_join(weir_task *task)
{
    int status = handle_check(task);
    if (status || handle_is_callers(task))
        return status ? status : -EDEADLK;
    lock_acquire(&task->lock);
    if (DEBUG_BUILD) {
        if (task->has_joiner)
            misuse("weir_join: a second join of one task: join each handle exactly once");
        task->has_joiner = true;
    }
    (void)handle_await(task, WEIR_FOREVER, NULL);
    status = task->status;
    task->is_joined = true;
    handle_unlock(task);
    return status;
}

int weir_task_wait(weir_task *task, weir_time timeout)
{
    int status = handle_check(task);
    if (status || (timeout == WEIR_FOREVER && handle_is_callers(task)))
        return status ? status : -EDEADLK;
    lock_acquire(&task->lock);
    task->visitors++;
    status = handle_await(task, deadline_after(timeout), context_read()->scope);
    task->visitors--;
    handle_unlock(task);
    return status;
}

void handle_begin_visit(weir_task *task)
{
    lock_acquire(&task->lock);
    task->visitors++;
    lock_release(&task->lock);
}

void handle_end_visit(weir_task *task)
{
    lock_acquire(&task->lock);
    task->visitors--;
    handle_unlock(task);
}

bool handle_has_ended(weir_task *task)
{
    lock_acquire(&task->lock);
    (void)handle_evict_if_cancelled(task);
    bool has_ended = task->has_ended;
    lock_release(&task->lock);
    return has_ended;
}

bool handle_enlist(weir_task *task, struct handle_wait *wait, struct waiter *waiter,
                   weir_time *deadline)
{
    wait->for_end.waiter = waiter;
    wait->for_cancellation.scope = NULL;
    lock_acquire(&task->lock);
    bool has_ended = task->has_ended;
    if (!has_ended)
        list_append(&task->watches, &wait->for_end.link);
    if (handle_evict_if_cancelled(task)) {
        scope_watch(task->scope, &wait->for_cancellation, waiter);
        if (task->scope->under_token && waiter->thread)
            (void)atomic_add(&waiter->thread->token_listeners, 1, SEQ_CST);
        *deadline = MINIMUM(*deadline, task->scope->deadline);
        /* A cancellation that came just before the watch has woken nobody. */
        (void)handle_evict_if_cancelled(task);
    }
    lock_release(&task->lock);
    return !has_ended;
}

void handle_delist(weir_task *task, struct handle_wait *wait)
{
    struct thread *thread = wait->for_end.waiter->thread;
    if (wait->for_cancellation.scope) {
        if (task->scope->under_token && thread)
            (void)atomic_sub(&thread->token_listeners, 1, RELAXED);
        scope_unwatch(&wait->for_cancellation);
    }
    lock_acquire(&task->lock);
    list_remove(&task->watches, &wait->for_end.link);
    lock_release(&task->lock);
}

void weir_task_cancel(weir_task *task)
{
    if (handle_check(task))
        return;
    /* The lock keeps a joiner from freeing it meanwhile. */
    lock_acquire(&task->lock);
    scope_cancel(task->scope);
    (void)handle_evict_if_cancelled(task);
    lock_release(&task->lock);
}
