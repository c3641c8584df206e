/* wait.c: waiting for time, for other tasks' turn, and for a blocking call. */
#include "pool/entry.h"
#include "wait/scope.h"

weir_time weir_now(void)
{
    return clock_now();
}

int weir_sleep(weir_time duration)
{
    if (weir_cancelled())
        return -ECANCELED;
    if (duration <= 0)
        return 0;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_SLEEP, NULL);
    return waiter_park(&waiter, deadline_after(duration)) == -ECANCELED ? -ECANCELED : 0;
}

int weir_yield(void)
{
    struct fork_queue *fork_queue = context_read()->fork_queue;
    struct waiter waiter;
    waiter_init(&waiter, WAIT_YIELD, NULL);
    if (waiter.fiber)
        (void)waiter_park(&waiter, WEIR_FOREVER);
    else if (fork_queue && fork_queue_state(fork_queue)) /* a worker must wake to take its forks */
        (void)waiter_park(&waiter, deadline_after(SPIN_LONGEST));
    else
        os_thread_yield();
    return weir_cancelled() ? -ECANCELED : 0;
}

int weir_blocking(weir_fn *fn, void *arg)
{
    weir_pool *pool = NULL;
    int status = !fn ? -EINVAL : weir_cancelled() ? -ECANCELED : pool_resolve(&pool);
    if (status)
        return status;
    if (current_thread && current_thread->runs_blocking_calls)
        return fn(arg);
    struct visit visit;
    status = visit_begin(&visit, pool);
    if (status == 0) {
        status = blocking_call(pool, fn, arg);
        visit_end(&visit);
    }
    return status;
}
