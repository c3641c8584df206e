/* fork.h: making forks public, running a stolen one, and waiting for it. */
#ifndef FORKJOIN_FORK_H
#define FORKJOIN_FORK_H

#include "platform/unwinding.h"
#include "workers/forks.h"

/* Makes the calling code's forks public, before it waits or changes context. */
static inline void forks_flush(void)
{
    const struct context *context = context_read();
    if (context->fork_queue && UNLIKELY(fork_queue_flush(context->fork_queue)))
        fork_announce(context->fork_queue, context->theft);
}

/* Returns the context to restore, through another call of this. */
static inline struct context *context_enter(struct context *context)
{
    FAULT_POINT(flush_on_switch, forks_flush());
    return context_switch_to(context);
}

static inline int context_call(struct context *context, weir_fn *fn, void *arg)
{
    struct context *previous = context_enter(context);
    int status = fn(arg);
    FORBID_UNWINDING();
    context_enter(previous);
    return status;
}

/* Added to the address of an offer that the monitor has seen. */
enum { DEFERRAL_SEEN = 1 };

static inline struct offer *deferred_offer(struct fork_queue *fork_queue)
{
    return (struct offer *)(atomic_get(&fork_queue->deferred, RELAXED) & ~(uintptr_t)DEFERRAL_SEEN);
}

/* Puts it on the queue, if it is still deferred. The offer need no longer exist. */
void offer_hurry(struct fork_queue *fork_queue, struct offer *offer);

/* For the owner, before it waits or leaves the pool. */
static inline void fork_publish_deferred(struct fork_queue *fork_queue)
{
    struct offer *offer = deferred_offer(fork_queue);
    if (UNLIKELY(offer))
        offer_hurry(fork_queue, offer);
}

/* Runs a stolen job on the calling thread, whose fork queue this is. */
void theft_run(struct fork_queue *fork_queue, struct stolen_job stolen_job);
/* The stolen work is about to wait: its joiners must now suspend too. */
void theft_note_wait(struct theft *theft);

/* Waits for a job that was stolen from the calling code, helping with what descends from it. */
void join_wait(weir_job *join);
/* Ends that wait. The job may be gone before this returns. */
void join_complete(weir_job *join, struct thread *joiner);

#endif
