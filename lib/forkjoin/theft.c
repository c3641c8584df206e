/* theft.c: runs a stolen job in the place of its forker. */
#include "base/thread.h"
#include "base/trace.h"
#include "forkjoin/fork.h"

static void theft_discharge(struct scheduler *scheduler)
{
    /* Thieves stopped looking at the limit. */
    if (atomic_sub(&scheduler->suspended_thefts, 1, SEQ_CST) == scheduler->options->capacity)
        idle_announce(scheduler);
}

static COLD int theft_call_traced(void *arg)
{
    weir_job *job = arg;
    return span_call(EVENT_STOLEN_JOB, NULL, job->fn_, job->arg_);
}

void theft_run(struct fork_queue *fork_queue, struct stolen_job stolen_job)
{
    weir_job *job = stolen_job.job;
    struct context context;
    context_inherit(&context, job->context_);
    struct theft theft = {.join = job,
                          .joiner = stolen_job.owner,
                          .outer = context.theft,
                          .depth = theft_depth(context.theft) + 1,
                          .scheduler = fork_queue->scheduler};
    unsigned state = atomic_get(&job->state_, RELAXED);
    bool is_offer = state & JOB_OFFER;
    if (is_offer) {
        struct offer *offer = CONTAINER_OF(job, struct offer, job);
        theft.join = offer->join;
        theft.joiner = offer->joiner;
    }
    /* Release: pairs with join_hint(), for an external thread's fork queue that is new. */
    if (!(state & JOB_CLAIM))
        atomic_set(&theft.join->links_[JOB_HINT], fork_queue, RELEASE);
    context.fork_queue = fork_queue;
    context.theft = &theft;

    float_mode own_mode = float_mode_set(context.float_mode);
    int status = trace_is_on()
                     ? context_call(&context, theft_call_traced, job)
                     : context_call(FAULT_POINT(thief_context, &context), job->fn_, job->arg_);
    (void)float_mode_set(own_mode);
    if (theft.is_charged)
        theft_discharge(theft.scheduler);
    if (!is_offer)
        job->status = status;
    /* An offer's function says whether it was the last helper. */
    if (!is_offer || status)
        join_complete(theft.join, theft.joiner);
}

void theft_note_wait(struct theft *theft)
{
    if (theft->is_charged)
        return;
    theft->is_charged = true;
    (void)atomic_add(&theft->scheduler->suspended_thefts, 1, RELAXED);
    for (; theft && !atomic_swap(&theft->has_waited, true, RELAXED); theft = theft->outer) {
        if (atomic_or(&theft->join->state_, JOB_SUSPENDED, SEQ_CST) & JOB_PARKED)
            FAULT_POINT(wake_joiner, thread_unpark(theft->joiner));
    }
}
