/* dispatch.c: see dispatch.h. */
#include "search/dispatch.h"

#include "forkjoin/fork.h"
#include "search/gathering.h"
#include "workers/carry.h"
#include "workers/queues.h"
#include "workers/threads.h"

/* A stolen job in the mail. */
struct mailed_job {
    struct work work;
    struct stolen_job stolen_job;
};

_Static_assert(sizeof(struct mailed_job) <= BLOCK_SIZE, "it is one block");

void dispatch_run_stolen(struct pool_thread *self, const struct find *find)
{
    const struct context *context = find->stolen_job.job->context_;
    wait_group_flush(&self->executor.batch);
    self->has_just_stolen = true;
    executor_begin_job(&self->executor, find_function(find), context_priority(context));
    theft_run(&self->fork_queue, find->stolen_job);
    safepoint_leave(&self->executor.safepoint);
}

/* A fork cannot be refused. If it lacks a stack, its waits block the thread. */
static void mailed_job_run(struct work *work, struct pool_thread *self, int refusal)
{
    (void)refusal;
    struct find find = {.stolen_job = CONTAINER_OF(work, struct mailed_job, work)->stolen_job};
    executor_job(&self->executor)->work = NULL;
    block_free(work);
    dispatch_run_stolen(self, &find);
}

/* NULL if memory is short. */
static struct work *find_as_work(const struct find *find)
{
    struct mailed_job *mailed = find->work ? NULL : block_allocate();
    if (!mailed)
        return find->work;
    *mailed = (struct mailed_job){{.run = mailed_job_run,
                                   .fn = find->stolen_job.job->fn_,
                                   .shares_thread = find_shares_thread(find)},
                                  find->stolen_job};
    atomic_set(&mailed->work.priority,
               (signed char)context_priority(find->stolen_job.job->context_), RELAXED);
    return &mailed->work;
}

/* Whether the job may wait in another thread's mail. A stolen job usually may not: its joiner keeps
 * a thread, perhaps that very one, and would never find it there. It may once the joiner has been
 * told to suspend, which happens when any job under the same join waits. */
static bool find_may_queue(const struct find *find)
{
    weir_job *job = find->stolen_job.job;
    if (!job || !(atomic_get(&job->state_, RELAXED) & JOB_OFFER))
        return !job;
    return atomic_get(&CONTAINER_OF(job, struct offer, job)->join->state_, RELAXED) & JOB_SUSPENDED;
}

/* The target has been reserved. */
static bool dispatch_send(struct pool_thread *self, struct pool_thread *target,
                          const struct find *find)
{
    struct work *work = find_as_work(find);
    bool are_both_shared = pool_thread_is_shared(self) && pool_thread_is_shared(target);
    if (work && self->worker && !are_both_shared && !pool_thread_has_worker(target)) {
        carry_put_down(self);
        self->has_just_handed_over = handover_to(self, target, NO_WORKER);
    }
    mail_deliver(target, work);
    return work != NULL;
}

/* Partners count for little unless they compute, so that neighbours in a ring stay together. */
static uint64_t pool_thread_load(struct pool_thread *thread)
{
    struct executor *executor = &thread->executor;
    uint64_t partners = atomic_get(&executor->partners, RELAXED) / ONE_PARTNER;
    partners = partners > 0 && executor_jobs_compute(executor) ? partners * (SPREAD_MARGIN + 1)
                                                               : partners / MOST_PARTNERS;
    return atomic_get(&executor->load, RELAXED) + partners +
           atomic_get(&thread->expected_mail, RELAXED);
}

/* Reserves another thread at an entry, which it fills first if it is vacant. NULL if that fails. */
static struct pool_thread *dispatch_reserve_shared(struct scheduler *scheduler, int index)
{
    struct pool_thread *thread = sharing_reserve(scheduler->sharing, index);
    if (thread || !scheduler_has_spare_threads(scheduler) || !sharing_has_vacancy(scheduler))
        return thread;
    if ((thread = threads_reserve_free(scheduler)) && !sharing_enrol(thread, index)) {
        mail_deliver(thread, NULL);
        return NULL;
    }
    return thread;
}

/* The entry to try next, other than the thread's own. */
static int dispatch_next_entry(struct pool_thread *self, int entries)
{
    int index = (int)(self->next_neighbour++ % (unsigned)entries);
    return index != atomic_get(&self->shared_index, RELAXED)
               ? index
               : (int)(self->next_neighbour++ % (unsigned)entries);
}

/* For a shared thread. Jobs cannot move once they have started, and may compute after their waits,
 * so they are spread now. Returns the caller, or another that it has reserved. */
static struct pool_thread *dispatch_spread(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    int active = scheduler_active(scheduler);
    uint64_t load = pool_thread_load(self);
    if (load <= SPREAD_MARGIN || active == 1)
        return self;
    int index = dispatch_next_entry(self, active);
    struct pool_thread *other = sharing_thread(scheduler->sharing, index);
    if (other && (load <= pool_thread_load(other) + SPREAD_MARGIN || pool_thread_is_held_up(other)))
        return self;
    other = dispatch_reserve_shared(scheduler, index);
    return other ? other : self;
}

/* Returns the shared thread for a job: the caller, or another that it has reserved. NULL if the
 * caller cannot be shared, and the job may not queue for another. */
static struct pool_thread *dispatch_choose_shared(struct pool_thread *self, bool may_queue)
{
    struct scheduler *scheduler = self->scheduler;
    /* Each entry is either vacant or another's, so this goes round only while they change. */
    while (!pool_thread_is_shared(self) && pool_thread_is_free(self)) {
        if (sharing_enrol(self, self->last_worker))
            break;
        int index = dispatch_next_entry(self, scheduler->worker_count);
        struct pool_thread *other = may_queue ? sharing_reserve(scheduler->sharing, index) : NULL;
        if (other || !may_queue)
            return other;
    }
    if (pool_thread_is_shared(self))
        return may_queue ? dispatch_spread(self) : self;
    int index = dispatch_next_entry(self, scheduler->worker_count);
    return may_queue ? dispatch_reserve_shared(scheduler, index) : NULL;
}

/* Where the program has fixed the number of threads, and all are in use. */
static struct pool_thread *dispatch_choose_least_loaded(struct pool_thread *self, bool may_queue)
{
    if (!may_queue)
        return self;
    if (!scheduler_has_spare_threads(self->scheduler))
        return pool_thread_is_shared(self) ? dispatch_spread(self) : self;
    struct pool_thread *thread =
        handover_reserve_loaded(self->scheduler, pool_thread_suspended(self) / 2);
    return thread ? thread : self;
}

/* Returns the thread for a job that needs its own: the caller, or another that it has reserved, or
 * NULL if it must wait for one. */
static struct pool_thread *dispatch_choose_own(struct pool_thread *self, bool may_queue)
{
    struct scheduler *scheduler = self->scheduler;
    bool has_spares = scheduler_has_spare_threads(scheduler);
    if (pool_thread_is_free(self) &&
        (!has_spares || !pool_thread_is_shared(self) || sharing_leave(self)))
        return self;
    /* With no spare threads, a free one is parked only while its worker is idle, and is shared. */
    bool may_find_free = has_spares || (may_queue && idle_sleeping(idle_word(scheduler)) > 0);
    struct pool_thread *thread = may_find_free ? threads_reserve_free(scheduler) : NULL;
    return thread || !scheduler_shares_all(scheduler)
               ? thread
               : dispatch_choose_least_loaded(self, may_queue);
}

/* The monitor queues it again when a thread can be had. */
static bool dispatch_set_aside(struct scheduler *scheduler, const struct find *find)
{
    struct work *work = find_as_work(find);
    if (work) {
        injector_push(&scheduler->injectors[INJECTOR_THREADLESS], work);
        atomic_fence(); /* pairs with the fence in monitor_park_until_alerted() */
        idle_alert_monitor(scheduler);
    }
    return work != NULL;
}

static bool dispatch_may_gather(struct pool_thread *self, const struct find *find)
{
    return find->work && find->work->shares_thread && work_priority(find->work) <= WEIR_NORMAL &&
           self->scheduler->worker_count > 1 && self->scheduler->cpus > 1;
}

NOINLINE bool dispatch_slowly(struct pool_thread *self, const struct find *find)
{
    self->unreviewed_starts = 0;
    bool may_queue = find_may_queue(find);
    /* A thread that lacks a stack takes a task that would share it only to refuse it. */
    if (UNLIKELY(!pool_thread_has_stack(self)) &&
        (self->executor.shares_all || find_shares_thread(find)))
        return false;
    struct pool_thread *target = dispatch_may_gather(self, find) ? gathering_choose(self) : NULL;
    if (!target && find_shares_thread(find))
        target = dispatch_choose_shared(self, may_queue);
    if (target == self && !gathering_concerns(self))
        self->unreviewed_starts = SPREAD_MARGIN;
    if (!target)
        target = dispatch_choose_own(self, may_queue);
    if (!target)
        return dispatch_set_aside(self->scheduler, find);
    return target != self && dispatch_send(self, target, find);
}
