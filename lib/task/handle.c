/* handle.c: waiting for one task, and cancelling it. */
#include "task/handle.h"

#include "joining/joining.h"
#include "pending/limiter.h"
#include "pending/node.h"
#include "platform/misuse.h"
#include "pool/triage_due.h"
#include "workers/crowding.h"

void handle_complete(weir_task *task, int status)
{
    struct waiter *claimed = NULL;
    lock_acquire(&task->lock);
    task->status = status;
    atomic_set(&task->has_ended, true, RELAXED);
    waiters_claim_all(&task->waiters, 0, &claimed);
    struct edge *successors = task->successors;
    task->successors = NULL;
    lock_release(&task->lock);
    waiters_resume(claimed);
    if (successors)
        edges_satisfy(successors, status != 0);
}

/* Needs the lock. Until then, the task's pool, its group and its node are alive. */
static bool task_has_ended(weir_task *task)
{
    return atomic_get(&task->has_ended, RELAXED);
}

/* Needs the lock, which is held again on return. */
static int handle_await(weir_task *task, weir_time deadline, struct scope *caller)
{
    while (!task_has_ended(task)) {
        if (scope_verdict(caller))
            return -ECANCELED;
        if (deadline_has_passed(deadline))
            return -ETIMEDOUT;
        struct waiter waiter;
        waiter_init(&waiter, WAIT_TASK, task);
        waiter.scopes[0] = caller;
        scheduler_note_wait(&task->pool->scheduler);
        (void)waiter_park_in(&waiter, &task->waiters, &task->lock, deadline);
        PREFETCH_TO_WRITE(task->scope); /* a joiner frees it next, and a thief has read it */
        lock_acquire(&task->lock);
    }
    return 0;
}

static void handle_hasten_in_pool(weir_task *task, weir_pool *pool, bool may_run_here)
{
    if (may_run_here)
        joining_run_task(&pool->scheduler, &task->work, task, &task->has_ended, &task->lock,
                         &task->waiters);
    else
        joining_start_next(&pool->scheduler, &task->work);
}

/* Runs the task here, or else has it start next, if it is still queued. */
static void handle_hasten(weir_task *task, bool may_run_here)
{
    weir_pool *pool = task->pool;
    if (atomic_get(&task->has_ended, RELAXED))
        return;
    if (pool_current_thread(pool)) {
        handle_hasten_in_pool(task, pool, may_run_here);
        return;
    }
    lock_acquire(&task->lock);
    bool has_begun = !task_has_ended(task) && scheduler_has_queued(&pool->scheduler, &task->work) &&
                     pool_call_try_begin(pool);
    lock_release(&task->lock);
    if (has_begun) {
        handle_hasten_in_pool(task, pool, may_run_here);
        pool_call_end(pool);
    }
}

int handle_check(const weir_task *task)
{
    return !task ? -EINVAL : task->generation != process_generation ? -ESTALE : 0;
}

static bool handle_is_callers(const weir_task *task)
{
    const struct activity *activity = context_read()->activity;
    return activity && activity->work == &task->work;
}

bool handle_wait_would_deadlock(weir_task *task)
{
    return handle_is_callers(task) ||
           (UNLIKELY(context_is_in_hook_of(context_read(), task->pool)) &&
            !atomic_get(&task->has_ended, RELAXED));
}

/* Keeps the latest joined handles from being reused, so that a second join finds its own. */
static void handle_quarantine(weir_task *task)
{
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
    bool is_unused = task->is_joined && task->users == 0;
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
    if (status || handle_wait_would_deadlock(task))
        return status ? status : -EDEADLK;
    if (DEBUG_BUILD) {
        lock_acquire(&task->lock);
        if (task->has_joiner)
            misuse("weir_join: a second join of one task: join each handle exactly once");
        task->has_joiner = true;
        lock_release(&task->lock);
    }
    handle_hasten(task, true);
    lock_acquire(&task->lock);
    (void)handle_await(task, WEIR_FOREVER, NULL);
    status = task->status;
    task->is_joined = true;
    handle_unlock(task);
    return status;
}

/* Returns how many waits lead to the caller's own task, and notes one more for this one. */
static int handle_lengthen_chain(weir_task *task)
{
    const struct activity *activity = context_read()->activity;
    weir_task *caller = activity && activity->work ? task_of_work(activity->work) : NULL;
    int waits = caller && caller->has_handle ? atomic_get(&caller->waits_above, RELAXED) : 0;
    atomic_set(&task->waits_above, (uint8_t)MINIMUM(waits + 1, PARENTS_IN_CROWD), RELAXED);
    return waits;
}

/* Needs the lock, which it may release for a while. A wait with no end has its task start next. In
 * a crowded pool any wait does, if the depth order might keep the task behind its waiters. But the
 * tasks of a long chain keep to that order, or all of them would start, each for the one after. */
static void handle_note_wait(weir_task *task, bool is_endless)
{
    if (task_has_ended(task))
        return;
    bool is_in_long_chain =
        handle_lengthen_chain(task) == PARENTS_IN_CROWD && task->users <= PARENTS_IN_CROWD;
    bool may_be_behind =
        scheduler_is_crowded(&task->pool->scheduler) && task->work.depth < context_read()->depth;
    if (may_be_behind ? is_in_long_chain : !is_endless)
        return;
    lock_release(&task->lock);
    handle_hasten(task, false);
    lock_acquire(&task->lock);
}

int weir_task_wait(weir_task *task, weir_time timeout)
{
    int status = handle_check(task);
    if (status || (timeout == WEIR_FOREVER && handle_wait_would_deadlock(task)))
        return status ? status : -EDEADLK;
    lock_acquire(&task->lock);
    task->users++;
    if (timeout > 0)
        handle_note_wait(task, timeout == WEIR_FOREVER);
    status = handle_await(task, deadline_after(timeout), context_read()->scope);
    task->users--;
    handle_unlock(task);
    return status;
}

void handle_retain(weir_task *task)
{
    lock_acquire(&task->lock);
    task->users++;
    lock_release(&task->lock);
}

void handle_let_go(weir_task *task)
{
    lock_acquire(&task->lock);
    task->users--;
    handle_unlock(task);
}

bool handle_has_ended(weir_task *task)
{
    lock_acquire(&task->lock);
    bool has_ended = task_has_ended(task);
    lock_release(&task->lock);
    return has_ended;
}

bool handle_enlist(weir_task *task, struct watch *watch, struct waiter *waiter)
{
    lock_acquire(&task->lock);
    handle_note_wait(task, false);
    bool has_ended = FAULT_POINT(watched_end, task_has_ended(task));
    if (!has_ended) {
        watch_join(&task->waiters, watch, waiter);
        scheduler_note_wait(&task->pool->scheduler);
    }
    lock_release(&task->lock);
    return !has_ended;
}

void handle_delist(weir_task *task, struct watch *watch)
{
    lock_acquire(&task->lock);
    watch_leave(&task->waiters, watch);
    lock_release(&task->lock);
}

void weir_task_cancel(weir_task *task)
{
    if (handle_check(task))
        return;
    /* The lock keeps a joiner from freeing it meanwhile. */
    lock_acquire(&task->lock);
    scope_cancel(task->scope);
    /* A triage would find it too, a little later. */
    weir_group *group = task_has_ended(task) ? NULL : task_group(task);
    if (!task_has_ended(task) && task->node)
        node_evict(task->node);
    if (group && group->has_limiter)
        limiter_evict(group, task);
    lock_release(&task->lock);
}
