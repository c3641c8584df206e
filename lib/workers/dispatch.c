/* dispatch.c: see dispatch.h. */
#include "workers/dispatch.h"

#include "forkjoin/fork.h"
#include "workers/carry.h"
#include "workers/threads.h"

/* A shared thread keeps a new job unless its load is above a neighbour's by this margin. */
enum { SPREAD_LEAST_MARGIN = 4, SPREAD_MARGIN_DIVISOR = 32 };

/* A stolen job in the post. */
struct parcel {
    struct work work;
    struct stolen_job stolen_job;
};

_Static_assert(sizeof(struct parcel) <= BLOCK_SIZE, "a parcel is one block");

void dispatch_run_stolen(struct pool_thread *self, const struct find *find)
{
    const struct context *context = find->stolen_job.job->context_;
    wait_group_flush(&self->executor.batch);
    executor_begin_job(&self->executor, find_function(find),
                       context->activity ? context->activity->priority : WEIR_NORMAL);
    theft_run(&self->fork_queue, find->stolen_job);
    safepoint_leave(&self->executor.safepoint);
}

/* A fork cannot be refused. With no stack to spare, its waits block the thread. */
static void parcel_run(struct work *work, struct pool_thread *self, int refusal)
{
    (void)refusal;
    struct find find = {.stolen_job = CONTAINER_OF(work, struct parcel, work)->stolen_job};
    self->executor.fibers.current->work = NULL;
    block_free(work);
    dispatch_run_stolen(self, &find);
}

/* NULL if memory is short. */
static struct work *find_as_work(const struct find *find)
{
    struct parcel *parcel = find->work ? NULL : block_allocate();
    if (!parcel)
        return find->work;
    *parcel =
        (struct parcel){{.run = parcel_run, .fn = find->stolen_job.job->fn_}, find->stolen_job};
    return &parcel->work;
}

/* Whether the job may queue behind others. A joiner keeps its thread until something that it waits
 * for has waited, and cannot find a job in the post, so until then a stolen job must start at once.
 */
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
    bool are_both_shared = sharing_includes(self) && sharing_includes(target);
    if (work)
        sharing_note_wait(self, true);
    if (work && !are_both_shared && !sleeper_has_worker(&target->sleeper)) {
        carry_put_down(self);
        self->has_just_handed_over =
            idle_hand_over(&self->scheduler->idle, &self->sleeper, &target->sleeper);
    }
    sleeper_deliver(&target->sleeper, work);
    return work != NULL;
}

static uint64_t pool_thread_load(struct pool_thread *thread)
{
    return atomic_get(&thread->executor.load, RELAXED) +
           atomic_get(&thread->sleeper.expected, RELAXED);
}

/* Reserves another thread at an entry, which it fills first if it is vacant. NULL if that fails. */
static struct pool_thread *dispatch_reserve_shared(struct pool_thread *self, int index)
{
    struct scheduler *scheduler = self->scheduler;
    struct pool_thread *thread = sharing_reserve(scheduler->sharing, index);
    /* The caller's entry outlasts its index, while the monitor is removing it. */
    if (thread == self) {
        sleeper_deliver(&self->sleeper, NULL);
        return NULL;
    }
    if (!thread && scheduler_has_spare_threads(scheduler) &&
        (thread = threads_reserve_free(scheduler)))
        sharing_enrol(thread, index);
    return thread;
}

/* Whether every fiber that the thread holds is of a function that has earned sharing. It knows only
 * the newest, and those that wait for that one. */
static bool pool_thread_holds_only_earners(struct pool_thread *self)
{
    uint64_t earners = 0;
    for (const struct fiber *fiber = self->executor.newest;
         fiber && sharing_is_earned(self, fiber->function); fiber = fiber->joiner)
        earners++;
    return earners == pool_thread_suspended(self) && !sleeper_expects_mail(&self->sleeper);
}

/* Returns the shared thread for a job: the caller, or another that it has reserved, or NULL. Tasks
 * cannot move once they have started, and may compute after their waits, so they are spread now. */
static struct pool_thread *dispatch_choose_shared(struct pool_thread *self, bool may_queue)
{
    struct scheduler *scheduler = self->scheduler;
    int active = atomic_get(&scheduler->idle.active, RELAXED);
    if (!sharing_includes(self) &&
        (pool_thread_holds_only_earners(self) || !scheduler_has_spare_threads(scheduler)))
        sharing_enrol(self, self->last_worker);
    int own_index = atomic_get(&self->shared_index, RELAXED);
    uint64_t load = pool_thread_load(self),
             margin = SPREAD_LEAST_MARGIN + load / SPREAD_MARGIN_DIVISOR;
    if (!may_queue || (own_index != NOT_SHARED && (load <= margin || active == 1)))
        return own_index != NOT_SHARED ? self : NULL;
    int index = (int)(self->next_neighbour++ % (unsigned)active);
    if (index == own_index)
        index = (int)(self->next_neighbour++ % (unsigned)active);
    if (own_index == NOT_SHARED)
        return dispatch_reserve_shared(self, index);
    struct pool_thread *other = sharing_thread(scheduler->sharing, index);
    if (other && load <= pool_thread_load(other) + margin)
        return self;
    other = dispatch_reserve_shared(self, index);
    return other ? other : self;
}

/* Returns the thread for a job that must not share: as dispatch_choose_shared does. */
static struct pool_thread *dispatch_choose_own(struct pool_thread *self, bool may_queue)
{
    struct scheduler *scheduler = self->scheduler;
    bool has_spares = scheduler_has_spare_threads(scheduler);
    if (has_spares && pool_thread_is_free(self))
        sharing_remove(self);
    if (pool_thread_is_free(self))
        return self;
    /* With no spare threads, a free one is parked only while its worker is idle, and is shared. */
    bool may_find_free =
        has_spares || (may_queue && idle_sleeping(atomic_get(&scheduler->idle.word, RELAXED)) > 0);
    struct pool_thread *thread = may_find_free ? threads_reserve_free(scheduler) : NULL;
    if (thread || !may_queue)
        return thread;
    if (!has_spares)
        return dispatch_choose_shared(self, true);
    /* No thread can be had, so the job goes where it can delay far fewer. */
    return pool_thread_of_sleeper(
        idle_reserve_loaded(&scheduler->idle, pool_thread_suspended(self) / 2));
}

NOINLINE bool dispatch_slowly(struct pool_thread *self, const struct find *find)
{
    self->unreviewed_starts = 0;
    /* A thread with no stack to spare takes a task only to refuse it. */
    if (UNLIKELY(!self->executor.fibers.spares))
        return false;
    atomic_set(&self->has_job_in_hand, true, RELAXED);
    /* Counted now, so that a crowd of waits earns sharing before each has started a thread. */
    sharing_note_wait(self, false);
    bool may_queue = find_may_queue(find), is_earned = sharing_is_earned(self, find_function(find));
    struct pool_thread *target = is_earned ? dispatch_choose_shared(self, may_queue) : NULL;
    if (target == self)
        self->unreviewed_starts = SPREAD_LEAST_MARGIN;
    if (!target)
        target = dispatch_choose_own(self, may_queue);
    bool is_sent = target && target != self && dispatch_send(self, target, find);
    atomic_set(&self->has_job_in_hand, false, RELAXED);
    return is_sent;
}
