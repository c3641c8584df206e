/* joining.c: see joining.h. */
#include "joining/joining.h"

#include "joining/guest.h"
#include "joining/members.h"
#include "wait/waiter.h"
#include "workers/aside.h"
#include "workers/carry.h"
#include "workers/queues.h"

struct joining {
    struct pool_thread *self;
    struct work *work; /* the first to run */
    struct wait_group *members;
    struct wanted wanted;
    size_t members_left;  /* when it last counted, less those that it has run since */
    struct waiter waiter; /* for the hooks and the dump; it never parks */
    struct job own_job;
};

static bool joining_has_stack(struct scheduler *scheduler, uintptr_t bottom, uintptr_t top)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here < top && here > bottom + scheduler->options->stack_size + JOIN_FRAMES_SIZE;
}

/* Returns the calling thread, outside its safepoint, if tasks that share so may run on it. */
static struct pool_thread *joining_begin(struct scheduler *scheduler, const bool *shares_thread,
                                         bool has_chains)
{
    struct pool_thread *self = current_pool_thread();
    bool shares = self && executor_job(&self->executor)->shares_thread;
    if (!scheduler->joins_in_place ||
        (shares_thread && FAULT_POINT(other_kind, *shares_thread != shares)))
        return NULL;
    if (!self) {
        struct stack_bounds stack = guest_stack(scheduler);
        return joining_has_stack(scheduler, stack.bottom, stack.top)
                   ? guest_enter(scheduler, has_chains)
                   : NULL;
    }
    struct fiber *fiber = self->executor.fibers.current;
    if (self->scheduler != scheduler ||
        !joining_has_stack(scheduler, (uintptr_t)fiber->bottom, (uintptr_t)fiber->top))
        return NULL;
    safepoint_leave(&self->executor.safepoint);
    if (!self->worker)
        carry_pick_up(self, MODE_BUSY);
    return self;
}

static void joining_end(struct pool_thread *self)
{
    if (self->is_guest && !executor_job(&self->executor)->joiner)
        guest_leave(self);
    else
        safepoint_enter(&self->executor.safepoint);
}

/* A shared thread has other jobs to think of, and its loop does the spinning. The injectors do not
 * count, or every joiner would give its worker up for one task. */
static bool joining_may_spin(struct pool_thread *self)
{
    if (!executor_job_is_alone(&self->executor))
        return false;
    if (!self->worker)
        carry_pick_up(self, MODE_BUSY);
    if (!self->worker)
        return self->is_guest && self->scheduler->most_spinners > 0;
    return pool_thread_may_spin(self) && !carry_has_work_at_hand(self);
}

static bool joining_may_go_on(struct pool_thread *self, struct wait_group *members)
{
    struct executor *executor = &self->executor;
    if (self->is_guest)
        return guest_may_go_on(self, atomic_get(&members->has_chains, RELAXED));
    if (LIKELY(pool_thread_suspended(self) == 0))
        return true;
    executor_attend(executor);
    return !executor->thread->ready.first && !executor->yielded.first;
}

/* Whether any member is unfinished, or was not long ago. Busy producers write that count. */
static bool joining_expects_member(struct joining *joining)
{
    const struct wait_group_batch *batch = &joining->self->executor.batch;
    if (joining->members_left == 0)
        joining->members_left = atomic_get(&joining->members->count, RELAXED) -
                                (batch->wait_group == joining->members ? batch->units : 0);
    return joining->members_left-- > 0;
}

/* The next member to run, or NULL once it is time to wait. */
static struct work *joining_next_member(struct joining *joining)
{
    struct pool_thread *self = joining->self;
    if (!joining_expects_member(joining) || !joining_may_go_on(self, joining->members))
        return NULL;
    struct work *work = members_take_at_hand(self, &joining->wanted);
    if (work)
        return work;
    joining->members_left = 0;
    wait_group_flush(&self->executor.batch);
    struct spin spin = spin_begin_fixed();
    for (weir_time pause = 0; atomic_get(&joining->members->count, RELAXED) > 0;) {
        if (spin_period_has_passed(&spin, pause)) {
            if ((work = members_find(self, &joining->wanted)))
                return work;
            pause = LOOK_TIME;
        }
        if (!joining_may_spin(self) || !spin_continues(&spin))
            break;
    }
    return NULL;
}

static void joining_run_all(void *arg)
{
    struct joining *joining = arg;
    struct pool_thread *self = joining->self;
    struct executor *executor = &self->executor;
    struct job *job = executor_job(executor);
    for (struct work *work = joining->work; work;
         work = joining->members ? joining_next_member(joining) : NULL) {
        if (work->wait_group != executor->batch.wait_group)
            wait_group_flush(&executor->batch);
        job->work = work;
        holdings_clear(&job->holdings);
        work->run(work, self, 0);
        job->work = NULL;
        (void)fork_queue_flush(&self->fork_queue);
    }
    wait_group_flush(&executor->batch);
    scheduler_enqueue_successor(self, NULL);
}

/* To all that hears of waits, the joiner waits meanwhile: the work that it runs may wait. */
static void joining_run(struct joining *joining, enum wait_reason reason, const void *object)
{
    struct executor *executor = &joining->self->executor;
    struct job *job = executor_job(executor);
    const struct context *context = context_read();
    waiter_init(&joining->waiter, reason, object);
    waiter_tell_hooks_before(&joining->waiter, context);
    joining->own_job = *job;
    joining->own_job.waiter = &joining->waiter;
    joining->own_job.context = context_switch_to(NULL);
    job->joiner = &joining->own_job;
    counter_add(&executor->waits_begun, job->function != 0);
    counter_add(&executor->joiners, job->function != 0);

    coroutine_call_apart(&executor->fibers.current->coroutine, joining_run_all, joining);

    context_switch_to(joining->own_job.context);
    joining->own_job.waiter = NULL;
    *job = joining->own_job;
    counter_add(&executor->joiners, -(uint64_t)(job->function != 0));
    executor_show_job(executor, job);
    waiter_tell_hooks_after(&joining->waiter, context);
}

static bool joining_claim(struct pool_thread *self, struct work *work)
{
    struct deque *deque = self->worker ? &self->worker->tasks : NULL;
    struct cell *newest = deque ? deque_newest(deque) : NULL;
    /* Earlier claims have left empty cells. */
    while (newest && cell_is_empty(newest)) {
        struct work *returned = deque_pop_cell(deque);
        if (returned)
            scheduler_enqueue(self->scheduler, returned);
        newest = deque_newest(deque);
    }
    if (newest && cell_holds(newest, work))
        return deque_pop_cell(deque) != NULL;
    return scheduler_claim(self->scheduler, work);
}

/* Returns whether it has claimed the work, which may be on its way from one queue to another. */
static bool joining_spin_for(struct pool_thread *self, struct work *work, ATOMIC(bool) * has_ended)
{
    struct spin spin = spin_begin_fixed();
    while (!atomic_get(has_ended, RELAXED) && joining_may_spin(self) && spin_continues(&spin)) {
        if (spin_period_has_passed(&spin, SPIN_LONGEST / 4) &&
            scheduler_claim(self->scheduler, work))
            return true;
    }
    return false;
}

/* The thread that gets the joiner's worker takes the newest task of its deque first anyway. */
void joining_start_next(struct scheduler *scheduler, struct work *work)
{
    struct pool_thread *self = scheduler_current_thread(scheduler);
    int worker = self ? pool_thread_held(self) : NO_WORKER;
    struct cell *newest =
        worker != NO_WORKER ? deque_newest(&scheduler->workers[worker].tasks) : NULL;
    unsigned queue = atomic_get(&work->position, RELAXED) >> POSITION_INDEX_BITS;
    bool is_ahead = queue > FIRST_INJECTOR_NUMBER + INJECTOR_NORMAL && queue < FIRST_DEQUE_NUMBER;
    if (!is_ahead && !(newest && cell_holds(newest, work)) && scheduler_claim(scheduler, work))
        scheduler_inject(scheduler, work, INJECTOR_JOINED);
}

void joining_run_task(struct scheduler *scheduler, struct work *work, const void *object,
                      ATOMIC(bool) * has_ended)
{
    struct joining joining;
    int saved_errno = errno;
    joining.self = joining_begin(scheduler, &work->shares_thread, false);
    joining.work = work;
    joining.members = NULL;
    if (!joining.self) {
        joining_start_next(scheduler, work);
    } else {
        if (joining_claim(joining.self, work) || joining_spin_for(joining.self, work, has_ended))
            joining_run(&joining, WAIT_TASK, object);
        joining_end(joining.self);
    }
    errno = saved_errno;
}

/* Tells the waiter of the caller's own group where to find tasks that it waits for too. Only the
 * group of the thread's own task is sure to be alive, and in this pool. */
static void joining_leave_hint(struct pool_thread *self, struct wait_group *members)
{
    const struct job *job = executor_job(&self->executor);
    struct wait_group *outer = job->work ? job->work->wait_group : NULL;
    if (!outer || !self->worker || outer != wait_group_awaited_by(members))
        return;
    if (!job->joiner || CONTAINER_OF(job->joiner, struct joining, own_job)->members != outer)
        atomic_set(&outer->thief, self->worker->index + 1, RELAXED);
}

void joining_run_members(struct scheduler *scheduler, struct wait_group *members,
                         const void *object)
{
    struct joining joining;
    int saved_errno = errno;
    joining.self = joining_begin(scheduler, NULL, atomic_get(&members->has_chains, RELAXED));
    joining.members = members;
    joining.members_left = 0;
    if (joining.self) {
        joining_leave_hint(joining.self, members);
        const struct job *job = executor_job(&joining.self->executor);
        joining.wanted = (struct wanted){members, job->shares_thread, INJECTOR_SEARCH_REACH};
        if ((joining.work = joining_next_member(&joining)))
            joining_run(&joining, WAIT_GROUP, object);
        joining_end(joining.self);
    }
    errno = saved_errno;
}
