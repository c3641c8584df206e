/* entry.c: the calls by which code enters a pool without being one of its tasks: weir_run, and the
 * slow paths of weir_fork and weir_reclaim. */
#include "pool/entry.h"

#include "forkjoin/fork.h"
#include "wait/wake.h"

/* The count of the pool's blocked callers, if this wait belongs in it. */
static ATOMIC(size_t) *
    blocked_callers_of(const struct context *context, const struct waiter *waiter)
{
    bool is_counted = !waiter->fiber && !(waiter->thread && waiter->thread->runs_blocking_calls);
    return is_counted ? &context->pool->blocked_callers : NULL;
}

static void pool_before_wait(const struct wait_hook *hook, const struct context *context,
                             const struct waiter *waiter)
{
    (void)hook;
    context_leave_pool(context);
    if (context->theft)
        theft_note_wait(context->theft);
    ATOMIC(size_t) *blocked_callers = blocked_callers_of(context, waiter);
    if (blocked_callers)
        (void)atomic_add(blocked_callers, 1, RELAXED);
}

static void pool_after_wait(const struct wait_hook *hook, const struct context *context,
                            const struct waiter *waiter)
{
    (void)hook;
    ATOMIC(size_t) *blocked_callers = blocked_callers_of(context, waiter);
    if (blocked_callers)
        (void)atomic_sub(blocked_callers, 1, RELAXED);
    context_return_to_pool(context);
}

const struct wait_hook pool_wait_hook = {pool_before_wait, pool_after_wait, NULL};

int weir_run(weir_pool *pool, weir_fn *fn, void *arg)
{
    int status = fn ? pool_resolve(&pool) : -EINVAL;
    if (status)
        return status;
    struct context context;
    context_inherit(&context, context_read());
    if (context.pool == pool) {
        status = fn(arg);
        FORBID_UNWINDING();
        return status;
    }
    /* No fork queue yet: fn becomes an external thread, and takes a worker's place, only while it
     * forks. */
    struct call call = {pool, context.calls};
    context_leave_pool(&context);
    context.pool = pool;
    context.fork_queue = NULL;
    context.calls = &call;
    if (!context.wait_hooks)
        context.wait_hooks = &pool_wait_hook;
    pool_call_begin(pool);
    status = context_call(&context, fn, arg);
    pool_call_end(pool);
    context_return_to_pool(context_read());
    return status;
}

/* A job that is forked without one simply runs at its reclaim. */
static bool context_has_fork_queue(const struct context *context)
{
    return context && context->fork_queue;
}

static bool resolve_pool_for_fork(weir_pool **pool)
{
    static ATOMIC(weir_time) next_try;
    weir_time resting_until = atomic_get(&next_try, RELAXED);
    if (UNLIKELY(resting_until) && !context_read()->pool && clock_coarse() < resting_until)
        return false;
    int status = pool_resolve(pool);
    if (status == -EAGAIN || status == -ENOMEM)
        atomic_set(&next_try, clock_coarse() + SETTLING_TIME, RELAXED);
    return status == 0;
}

static bool enter_pool_for(weir_job *job)
{
    int saved_errno = errno;
    weir_pool *pool = NULL;
    bool entered = resolve_pool_for_fork(&pool) && visit_begin_for_job(&pool->scheduler, job);
    errno = saved_errno;
    return entered;
}

void weir_fork_slowly_(weir_job *job)
{
    if (!context_has_fork_queue(context_current())) {
        /* Making the pool may itself look at the list. */
        atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
        if (!enter_pool_for(job)) {
            job->older_ = job->context_ = NULL;
            return;
        }
        atomic_set(&weir_forks_v1_.newest, job, RELAXED);
    }
    struct context *context = context_current();
    if (!context->float_mode_reader)
        context_read_float_mode(context, job);
    if (DEBUG_BUILD)
        job->depth_ = ++context->fork_depth;
    if (fork_queue_publish(context->fork_queue))
        fork_announce(context->fork_queue, context->theft);
}

static NOINLINE bool job_reclaim(weir_job *job, bool may_run_it)
{
    struct context *context = context_current();
    if (!context_has_fork_queue(context)) {
        if (job->older_ || job->context_)
            fork_report_disorder();
        atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
        return true;
    }
    if (DEBUG_BUILD && job->depth_ != context->fork_depth--)
        fork_report_disorder();
    struct fork_queue *fork_queue = context->fork_queue;
    bool won;
    if (fork_queue_reclaim(fork_queue, job, &won))
        fork_announce(fork_queue, context->theft);
    if (!won)
        join_wait(job);
    if (context->float_mode_reader == job) {
        /* The next fork is outermost again, and must call the library to have the mode read. */
        context->float_mode_reader = NULL;
        forks_flush();
    }
    if (!fork_queue->external || fork_queue->external->first_job != job)
        return won;
    /* Once the visit has ended, the job's spawns would count as outside ones. */
    if (won && may_run_it) {
        job->status = job->fn_(job->arg_);
        FORBID_UNWINDING();
    }
    visit_end(&fork_queue->external->fork_visit);
    return won && !may_run_it;
}

bool weir_reclaim_slowly_(weir_job *job)
{
    return fork_reclaim_after_fence(job) || job_reclaim(job, false);
}

bool weir_reclaim_second_slowly_(weir_job *job)
{
    return fork_reclaim_after_fence(job) || job_reclaim(job, true);
}

void(weir_fork)(weir_job *job, weir_fn *fn, void *arg)
{
    weir_fork(job, fn, arg);
}

bool(weir_reclaim)(weir_job *job)
{
    return weir_reclaim(job);
}

int(weir_both)(weir_fn *a, void *a_arg, weir_fn *b, void *b_arg)
{
    int status = weir_both(a, a_arg, b, b_arg);
    FORBID_UNWINDING();
    return status;
}

void weir_exception_escaped_(void)
{
    misuse(ESCAPED_EXCEPTION);
}
