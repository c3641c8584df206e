/* draft.c: see draft.h. */
#include "team/draft.h"

#include "search/dispatch.h"
#include "workers/threads.h"

/* The mail that sends the job to one thread. */
struct draftee {
    struct work work;
    struct pool_thread *thread;
    struct roll_job job;
};

_Static_assert(sizeof(struct draftee) <= BLOCK_SIZE, "a draftee is one block");

/* A member cannot be refused. With no further stack, its waits block the thread. */
static void draftee_run(struct work *work, struct pool_thread *self, int refusal)
{
    (void)refusal;
    struct draftee *draftee = CONTAINER_OF(work, struct draftee, work);
    struct find find = {.stolen_job = roll_make_answer(self, &draftee->job, 0)};
    executor_job(&self->executor)->work = NULL;
    block_free(draftee);
    dispatch_run_stolen(self, &find);
}

/* At the bound, it first pauses with its worker, so that earlier teams end before more tasks start.
 * Otherwise each task that took a freed thread would add a team's worth. */
static struct pool_thread *draft_find_thread(struct scheduler *scheduler, bool is_first)
{
    struct pool_thread *thread = is_first ? threads_reserve_free(scheduler) : NULL;
    if (is_first && !thread && !scheduler_shares_all(scheduler))
        thread_park(current_thread, deadline_after(MONITOR_PERIOD));
    return thread ? thread : threads_insist(scheduler, FOR_MEMBER);
}

static int draft_reserve(struct scheduler *scheduler, const struct roll_job *job,
                         struct list *reserved)
{
    struct draftee *draftee = block_allocate();
    if (!draftee)
        return -ENOMEM;
    *draftee = (struct draftee){{.run = draftee_run, .fn = job->run},
                                draft_find_thread(scheduler, list_is_empty(reserved)),
                                *job};
    if (!draftee->thread) {
        block_free(draftee);
        return -EAGAIN;
    }
    atomic_set(&draftee->work.priority, (signed char)context_priority(job->summons.context),
               RELAXED);
    list_append(reserved, &draftee->work.link);
    return 0;
}

static int draft_try(struct scheduler *scheduler, const struct roll_job *job, int count)
{
    struct list reserved = {0};
    int status = 0;
    for (int i = 0; status == 0 && i < count; i++)
        status = draft_reserve(scheduler, job, &reserved);
    for (struct link *link; (link = list_take(&reserved));) {
        struct draftee *draftee = CONTAINER_OF(link, struct draftee, work.link);
        mail_deliver(draftee->thread, FAULT_POINT(dismiss, status) ? NULL : &draftee->work);
        if (status)
            block_free(draftee);
    }
    return status;
}

COLD int draft_threads(struct scheduler *scheduler, const struct roll_job *job, int count)
{
    int status, saved_errno = errno;
    /* A thread that has just left a team cannot be had until it has parked. */
    weir_time deadline = deadline_after(SETTLING_TIME);
    while ((status = draft_try(scheduler, job, count)) == -EAGAIN && !deadline_has_passed(deadline))
        thread_park(job->summons.joiner, deadline_after(SLOW_WAKE_TIME));
    errno = saved_errno;
    return status;
}
