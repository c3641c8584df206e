/* draft.c: see draft.h. */
#include "team/draft.h"

#include "search/dispatch.h"
#include "workers/threads.h"

/* One thread's place, in the post. */
struct summons {
    struct work work;
    struct pool_thread *thread;
    struct roll_job job;
    int place;
};

_Static_assert(sizeof(struct summons) <= BLOCK_SIZE, "a summons is one block");

/* A member cannot be refused. With no stack to spare, its waits block the thread. */
static void summons_run(struct work *work, struct pool_thread *self, int refusal)
{
    (void)refusal;
    struct summons *summons = CONTAINER_OF(work, struct summons, work);
    struct find find = {.stolen_job = roll_make_answer(self, &summons->job, summons->place)};
    executor_job(&self->executor)->work = NULL;
    block_free(summons);
    dispatch_run_stolen(self, &find);
}

static int draft_reserve(struct scheduler *scheduler, const struct roll_job *job, int place,
                         struct list *reserved)
{
    struct summons *summons = block_allocate();
    if (!summons)
        return -ENOMEM;
    *summons = (struct summons){
        {.run = summons_run, .fn = job->run}, threads_insist(scheduler, FOR_JOB), *job, place};
    if (!summons->thread) {
        block_free(summons);
        return -EAGAIN;
    }
    atomic_set(&summons->work.priority, (signed char)context_priority(job->context), RELAXED);
    list_append(reserved, &summons->work.link);
    return 0;
}

static int draft_try(struct scheduler *scheduler, const struct roll_job *job, int first, int end)
{
    struct list reserved = {0};
    int status = 0;
    for (int place = first; status == 0 && place < end; place++)
        status = draft_reserve(scheduler, job, place, &reserved);
    for (struct link *link; (link = list_take(&reserved));) {
        struct summons *summons = CONTAINER_OF(link, struct summons, work.link);
        mail_deliver(summons->thread, FAULT_POINT(dismiss, status) ? NULL : &summons->work);
        if (status)
            block_free(summons);
    }
    return status;
}

COLD int draft_threads(struct scheduler *scheduler, const struct roll_job *job, int first, int end)
{
    int status, saved_errno = errno;
    /* Only once, since other work may take the room, and the bound would rise with every try. */
    threads_allow_for_limit(scheduler, scheduler_spare_threads(scheduler) + end - first);
    weir_time deadline = deadline_after(DRAFT_PATIENCE);
    while ((status = draft_try(scheduler, job, first, end)) == -EAGAIN &&
           !deadline_has_passed(deadline))
        thread_park(job->joiner, deadline_after(ROLL_NAP));
    errno = saved_errno;
    return status;
}
