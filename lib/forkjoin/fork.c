/* fork.c: the slow paths of weir_fork and weir_reclaim, and their exported forms. */
#include "forkjoin/fork.h"

#include "forkjoin/external.h"
#include "platform/misuse.h"
#include "sleep/concurrency_slots.h"

void fork_wake_joiners(struct fork_queue *fork_queue, const struct theft *theft)
{
    for (int hops = 0; theft && theft->pool == fork_queue->pool && hops < LEAPFROG_REACH; hops++) {
        if (atomic_get(&theft->join->state_, RELAXED) & JOB_PARKED) {
            /* Release: pairs with join_hint(), for an external thread's fork queue that is new. */
            atomic_set(&theft->join->links_[JOB_HINT], fork_queue, RELEASE);
            thread_unpark(theft->joiner);
        }
        theft = theft->outer;
    }
}

void fork_announce(struct fork_queue *fork_queue, const struct theft *theft)
{
    weir_pool *pool = fork_queue->pool;
    /* The fence in here also pairs with the one in join_park(). */
    if (idle_needs_waking(idle_observe(&pool->idle)) && pool_allows_theft(pool) &&
        concurrency_slot_is_free(pool))
        pool_wake_one(pool);
    fork_wake_joiners(fork_queue, theft);
}

bool fork_queue_has_job(struct fork_queue *fork_queue)
{
    if (!(fork_queue_state(fork_queue) & FORK_QUEUE_HAS_JOBS))
        return false;
    weir_time ripe_at = atomic_get(&fork_queue->ripe_at, RELAXED);
    return !ripe_at || rough_elapsed(ripe_at - LONGEST_RIPENING, clock_rough(), LONGEST_RIPENING);
}

/* The context of a job that has a fork queue to go on, else NULL: it simply runs at its reclaim. */
static struct context *job_context(const weir_job *job)
{
    struct context *context = job->context_;
    return context && context->fork_queue ? context : NULL;
}

/* Failing to make the default pool costs as much as thousands of serial forks, so rest after it. */
#define FORK_RETRY_PERIOD WEIR_MS(100)

static bool resolve_pool_for_fork(weir_pool **pool)
{
    static ATOMIC(weir_time) next_try;
    weir_time resting_until = atomic_get(&next_try, RELAXED);
    if (UNLIKELY(resting_until) && !context_read()->pool && clock_coarse() < resting_until)
        return false;
    int status = pool_resolve(pool);
    if (status == -EAGAIN || status == -ENOMEM)
        atomic_set(&next_try, clock_coarse() + FORK_RETRY_PERIOD, RELAXED);
    return status == 0;
}

static bool enter_pool_for(weir_job *job)
{
    int saved_errno = errno;
    weir_pool *pool = NULL;
    bool entered = resolve_pool_for_fork(&pool) && visit_begin_for_job(pool, job);
    errno = saved_errno;
    return entered;
}

void weir_fork_slowly_(weir_job *job)
{
    if (!job_context(job)) {
        /* Making the pool may itself look at the list. */
        atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
        if (!enter_pool_for(job)) {
            job->older_ = NULL;
            return;
        }
        atomic_set(&weir_forks_v1_.newest, job, RELAXED);
    }
    struct context *context = job->context_;
    if (!context->float_mode_reader)
        context_read_float_mode(context, job);
    if (DEBUG_BUILD)
        job->depth_ = ++context->fork_depth;
    if (fork_queue_publish(context->fork_queue))
        fork_announce(context->fork_queue, context->theft);
}

static bool job_reclaim(weir_job *job, bool may_run_it)
{
    struct context *context = job_context(job);
    if (!context) {
        atomic_set(&weir_forks_v1_.newest, NO_OLDER_JOB, RELAXED);
        return true;
    }
    if (context != context_current() || (DEBUG_BUILD && job->depth_ != context->fork_depth--))
        misuse(
            "weir_reclaim out of order: reclaim each job once, newest first, where it was forked");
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
    return job_reclaim(job, false);
}

bool weir_reclaim_second_slowly_(weir_job *job)
{
    return job_reclaim(job, true);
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
