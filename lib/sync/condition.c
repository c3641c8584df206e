/* condition.c: a condition variable for a weir_mutex. A signal claims its waiter, so it is never
 * spent on a wait that a timeout or a cancellation has ended. */
#include "sync/mutex.h"
#include "wait/waiter.h"

struct condition {
    /* False if the queue is empty. A waiter sets it before it unlocks the mutex, so whoever changes
     * the waiter's predicate under that mutex will see it. */
    ATOMIC(bool) may_have_waiters;
    struct wait_queue queue;
};

_Static_assert(sizeof(struct condition) <= sizeof(weir_condition), "it fits its public type");

static struct condition *condition_of(weir_condition *condition)
{
    return (struct condition *)(void *)condition;
}

static int condition_await(struct condition *condition, weir_mutex *mutex, weir_time deadline)
{
    struct wait_queue *queue = &condition->queue;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_CONDITION, condition);
    waiter_expect_partner(&waiter);
    (void)wait_queue_lock(queue);
    waiter_note_rivals(&waiter, &queue->waiters, waiter.fiber && current_executor()->has_signalled);
    watch_join(&queue->waiters, &waiter.watch, &waiter);
    atomic_set(&condition->may_have_waiters, true, RELAXED);
    wait_queue_unlock(queue);

    weir_mutex_unlock(mutex);
    int status = waiter_park(&waiter, deadline);
    if (status) {
        (void)wait_queue_lock(queue);
        FAULT_POINT(delist_waiter, watch_leave(&queue->waiters, &waiter.watch));
        wait_queue_unlock(queue);
    }
    weir_mutex_lock(mutex);
    return status;
}

/* A caller may loop on a wait that ends at once, and its predicate changes only under the mutex. */
static int condition_give_way(weir_mutex *mutex, int status)
{
    weir_mutex_unlock(mutex);
    (void)weir_yield();
    weir_mutex_lock(mutex);
    return status;
}

int weir_condition_wait(weir_condition *condition, weir_mutex *mutex, weir_time timeout)
{
    if (!condition || !mutex)
        return -EINVAL;
    if (!mutex_is_locked(mutex_of(mutex)))
        return -EPERM;
    if (caller_is_cancelled())
        return condition_give_way(mutex, -ECANCELED);
    if (timeout <= 0)
        return condition_give_way(mutex, -ETIMEDOUT);
    return condition_await(condition_of(condition), mutex, deadline_after(timeout));
}

static NOINLINE void condition_wake_waiters(struct condition *condition, bool wakes_all)
{
    struct wait_queue *queue = &condition->queue;
    struct waiter *claimed = NULL;
    (void)wait_queue_lock(queue);
    if (wakes_all)
        waiters_claim_all(&queue->waiters, 0, &claimed);
    else
        claimed = waiters_claim_first(&queue->waiters);
    atomic_set(&condition->may_have_waiters,
               FAULT_POINT(condition_others, !list_is_empty(&queue->waiters)), RELAXED);
    wait_queue_unlock(queue);
    if (claimed && !wakes_all)
        executor_hasten(claimed);
    else
        waiters_resume(claimed);
}

static ALWAYS_INLINE void condition_wake(struct condition *condition, bool wakes_all)
{
    struct executor *executor = current_executor();
    if (executor) {
        executor->has_signalled = true;
        executor_note_call(executor, false);
    }
    if (condition && atomic_get(&condition->may_have_waiters, RELAXED))
        condition_wake_waiters(condition, wakes_all);
}

void weir_condition_signal(weir_condition *condition)
{
    condition_wake(condition_of(condition), false);
}

void weir_condition_broadcast(weir_condition *condition)
{
    condition_wake(condition_of(condition), true);
}
