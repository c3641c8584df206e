/* handle.c: waiting for one task, and cancelling it. */
#include "platform/misuse.h"
#include "task/group.h"
#include "wait/scope.h"

void handle_complete(weir_task *task, int status)
{
    struct waiter *claimed = NULL;
    lock_acquire(&task->lock);
    task->status = status;
    task->has_ended = true;
    waiters_claim_all(&task->waiters, 0, &claimed);
    lock_release(&task->lock);
    waiters_resume(claimed);
}

/* Needs the lock. Until the task has ended, its group is alive. */
static weir_group *handle_limited_group(weir_task *task)
{
    weir_group *group = task->has_ended ? NULL : task_group(task);
    return group && group->has_limiter ? group : NULL;
}

/* Needs the lock, which is held again on return. */
static int handle_await(weir_task *task, weir_time deadline, struct scope *caller)
{
    bool watches = true;
    while (!task->has_ended) {
        weir_group *group = watches ? handle_limited_group(task) : NULL;
        if (group && scope_verdict(task->scope)) {
            limiter_evict(group, task);
            watches = false;
            continue;
        }
        if (scope_verdict(caller))
            return -ECANCELED;
        if (deadline_has_passed(deadline))
            return -ETIMEDOUT;
        struct waiter waiter;
        waiter_init(&waiter, WAIT_TASK, task);
        waiter.scopes[0] = caller;
        /* A deadline or a token tells nobody, so the waiter takes the task from the backlog. */
        waiter.scopes[1] = group ? task->scope : NULL;
        (void)waiter_park_in(&waiter, &task->waiters, &task->lock, deadline);
        lock_acquire(&task->lock);
    }
    return 0;
}

static int handle_check(const weir_task *task)
{
    return !task ? -EINVAL : task->generation != process_generation ? -ESTALE : 0;
}

static bool handle_is_callers(const weir_task *task)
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

void weir_task_cancel(weir_task *task)
{
    if (handle_check(task))
        return;
    /* The lock keeps a joiner from freeing it meanwhile. */
    lock_acquire(&task->lock);
    scope_cancel(task->scope);
    weir_group *group = handle_limited_group(task);
    if (group)
        limiter_evict(group, task);
    lock_release(&task->lock);
}
