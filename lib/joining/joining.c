/* joining.c: see joining.h. */
#include "joining/joining.h"

#include "joining/guest.h"
#include "joining/members.h"
#include "wait/waiter.h"
#include "workers/aside.h"
#include "workers/carry.h"
#include "workers/crowding.h"
#include "workers/queues.h"

struct joining {
    struct scheduler *scheduler;
    struct pool_thread *self;
    struct work *work;          /* the first to run */
    ATOMIC(bool) * has_ended;   /* of that, for a task's joiner */
    struct wait_group *members; /* for a group's, and otherwise NULL */
    const void *object;
    bool is_called_back;
    uint16_t depth; /* of the members that the joiner has spawned itself */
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
    if (!self)
        return guest_enter(scheduler, has_chains);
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

static void joining_init_waiter(const struct joining *joining, struct waiter *waiter)
{
    waiter_init(waiter, joining->members ? WAIT_GROUP : WAIT_TASK, joining->object);
}

/* To all that hears of waits, the joiner waits meanwhile: the work that it runs may wait. */
static void joining_run(struct joining *joining)
{
    struct executor *executor = &joining->self->executor;
    struct job *job = executor_job(executor);
    const struct context *context = context_read();
    joining_init_waiter(joining, &joining->waiter);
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

/* Whether the depth order already has it before the caller's siblings. */
static bool work_keeps_its_turn(const struct work *work)
{
    return work->depth >= MAXIMUM(context_read()->depth, 1) && work_priority(work) == WEIR_NORMAL;
}

/* The thread that gets the joiner's worker takes the newest task of its deque first anyway. */
void joining_start_next(struct scheduler *scheduler, struct work *work)
{
    if (scheduler_is_crowded(scheduler) && work_keeps_its_turn(work))
        return;
    struct pool_thread *self = scheduler_current_thread(scheduler);
    int worker = self ? pool_thread_held(self) : NO_WORKER;
    struct cell *newest =
        worker != NO_WORKER ? deque_newest(&scheduler->workers[worker].tasks) : NULL;
    unsigned queue = atomic_get(&work->position, RELAXED) >> POSITION_INDEX_BITS;
    bool is_ahead = queue > FIRST_INJECTOR_NUMBER + INJECTOR_NORMAL && queue < FIRST_DEQUE_NUMBER;
    if (!is_ahead && !(newest && cell_holds(newest, work)) && scheduler_claim(scheduler, work))
        scheduler_inject(scheduler, work, INJECTOR_JOINED);
}

/* A thread of another pool is an outside thread to this one, once it has stepped aside there. */
static bool joining_may_be_guest(struct scheduler *scheduler, struct pool_thread *self)
{
    if (!scheduler->joins_in_place ||
        (self && !(self->scheduler->joins_in_place && executor_job_is_alone(&self->executor))))
        return false;
    struct stack_bounds stack = guest_stack(scheduler);
    return joining_has_stack(scheduler, stack.bottom, stack.top);
}

/* Parks if a guest has left work that it could have run. Returns the outcome of the wait, or
 * WAITER_UNCLAIMED if it has not waited. */
static int joining_await_call(struct joining *joining, struct lock *lock, struct list *waiters)
{
    lock_acquire(lock);
    if (joining->members
            ? wait_group_is_empty(joining->members) || joining->wanted.has_found_all
            : atomic_get(joining->has_ended, RELAXED) || joining->work->shares_thread ||
                  !scheduler_has_queued(joining->scheduler, joining->work)) {
        lock_release(lock);
        return WAITER_UNCLAIMED;
    }
    struct waiter waiter;
    joining_init_waiter(joining, &waiter);
    scheduler_note_wait(joining->scheduler);
    return guest_park_in(joining->scheduler, &waiter, waiters, lock);
}

/* Calls `join` for a thread that is not the pool's. True if it has then waited to the end. */
static NOINLINE bool joining_from_outside(struct joining *joining, void (*join)(void *joining),
                                          struct lock *lock, struct list *waiters)
{
    struct pool_thread *self = current_pool_thread();
    if (!joining_may_be_guest(joining->scheduler, self)) {
        if (!joining->members)
            joining_start_next(joining->scheduler, joining->work);
        return false;
    }
    int outcome;
    do {
        struct waiter waiter;
        joining->wanted.has_found_all = false;
        if (self && guest_is_welcome(joining->scheduler, false)) {
            joining_init_waiter(joining, &waiter);
            aside_call(&waiter, join, joining);
        } else {
            join(joining);
        }
        outcome = joining_await_call(joining, lock, waiters);
    } while ((joining->is_called_back = outcome == -EAGAIN));
    return outcome == 0;
}

static ALWAYS_INLINE bool joining_call(struct joining *joining, void (*join)(void *joining),
                                       struct lock *lock, struct list *waiters)
{
    int saved_errno = errno;
    bool has_waited = false;
    joining->is_called_back = false;
    if (LIKELY(scheduler_current_thread(joining->scheduler)))
        join(joining);
    else
        has_waited = joining_from_outside(joining, join, lock, waiters);
    errno = saved_errno;
    return has_waited;
}

static inline void joining_join_task(void *arg)
{
    struct joining *joining = arg;
    struct work *work = joining->work;
    struct pool_thread *self = joining->self =
        joining_begin(joining->scheduler, &work->shares_thread, false);
    if (!self) {
        joining_start_next(joining->scheduler, work);
        return;
    }
    if (joining_claim(self, work) || joining_spin_for(self, work, joining->has_ended))
        joining_run(joining);
    joining_end(self);
}

void joining_run_task(struct scheduler *scheduler, struct work *work, const void *object,
                      ATOMIC(bool) * has_ended, struct lock *lock, struct list *waiters)
{
    struct joining joining;
    joining.scheduler = scheduler;
    joining.work = work;
    joining.has_ended = has_ended;
    joining.members = NULL;
    joining.object = object;
    (void)joining_call(&joining, joining_join_task, lock, waiters);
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

static inline void joining_join_members(void *arg)
{
    struct joining *joining = arg;
    struct wait_group *members = joining->members;
    struct pool_thread *self = joining->self =
        joining_begin(joining->scheduler, NULL, atomic_get(&members->has_chains, RELAXED));
    if (!self)
        return;
    joining_leave_hint(self, members);
    joining->members_left = 0;
    joining->wanted =
        (struct wanted){members, executor_job(&self->executor)->shares_thread, joining->depth,
                        INJECTOR_SEARCH_REACH, .is_thorough = joining->is_called_back};
    if ((joining->work = joining_next_member(joining)))
        joining_run(joining);
    joining_end(self);
}

bool joining_run_members(struct scheduler *scheduler, struct wait_group *members,
                         const void *object)
{
    struct joining joining;
    joining.scheduler = scheduler;
    joining.work = NULL;
    joining.has_ended = NULL;
    joining.members = members;
    joining.depth = context_read()->depth;
    joining.object = object;
    return joining_call(&joining, joining_join_members, &members->lock, &members->waiters);
}
