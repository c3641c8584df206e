/* run.c: a thread's loop, which lies at the base of its stack and of each fiber, and its start and
 * end. */
#include "search/run.h"

#include "base/trace.h"
#include "helpers/roll.h"
#include "search/dispatch.h"
#include "search/find.h"
#include "search/gathering.h"
#include "search/search.h"
#include "workers/aside.h"
#include "workers/carry.h"
#include "workers/crowding.h"
#include "workers/pin.h"
#include "workers/queues.h"
#include "workers/threads.h"

static void run_resume(struct pool_thread *self, struct waiter *waiter)
{
    /* This fiber becomes idle, and goes on from here when it is next needed. */
    fibers_push_idle(&self->executor.fibers, self->executor.fibers.current);
    executor_resume(&self->executor, waiter);
}

static void run_work(struct pool_thread *self, struct work *work, bool has_stack)
{
    struct executor *executor = &self->executor;
    struct job *job = executor_job(executor);
    if (work->wait_group != executor->batch.wait_group)
        wait_group_flush(&executor->batch);
    job->work = work;
    work->run(work, self, LIKELY(has_stack) ? 0 : -ENOMEM);
    job->work = NULL;
}

/* Call when a stack has been refused. From then on the thread takes tasks only to refuse them. */
static COLD bool run_has_lost_patience(struct pool_thread *self)
{
    weir_time now = clock_now();
    if (!self->stackless_since || now - self->last_refused > BURST_TIME)
        self->stackless_since = now;
    self->last_refused = now;
    return now - self->stackless_since > BURST_TIME;
}

/* For a job that is about to start on a shared thread, which maps its fibers only now. */
static bool run_has_idle_fiber(struct pool_thread *self)
{
    struct fibers *fibers = &self->executor.fibers;
    while (UNLIKELY(!fibers->idle) && pool_thread_has_stack(self) &&
           !(sharing_map_stacks(self) && fibers_add_idle(fibers)) && !run_has_lost_patience(self))
        executor_park(&self->executor, deadline_after(MONITOR_PERIOD));
    return fibers->idle != NULL;
}

static void run_start(struct pool_thread *self, const struct find *find)
{
    if (UNLIKELY(line_has_had_enough(self->scheduler)))
        atomic_set(&self->scheduler->idle.line_streak, 0, RELAXED);
    if (dispatch(self, find))
        return;
    struct job *job = executor_job(&self->executor);
    bool is_shared = pool_thread_is_shared(self) || self->executor.shares_all;
    /* A job that did not ask to share may find suspended jobs here, if there was no memory to send
     * it elsewhere. It must then share all the same. */
    job->shares_thread =
        is_shared && (find_shares_thread(find) ||
                      (!self->executor.shares_all && pool_thread_suspended(self) > 0));
    bool has_stack = executor_job_is_alone(&self->executor) || run_has_idle_fiber(self);
    self->free_since = 0;
    self->has_just_run = true;
    if (!is_shared)
        self->spawns = 0;
    self->is_early = find->work && work_is_early(find->work);
    holdings_clear(&job->holdings);
    if (is_shared && UNLIKELY(gathering_concerns(self)))
        atomic_set(&self->executor.step_began, clock_rough(), RELAXED);
    if (find->work)
        run_work(self, find->work, has_stack);
    else
        dispatch_run_stolen(self, find);
    if (LIKELY(self->executor.fibers.idle))
        self->stackless_since = 0;
    /* It has no private forks left, but the next job may fork in another pool. */
    (void)fork_queue_flush(&self->fork_queue);
    threads_note_free(self);
    if (is_shared)
        gathering_note_end(self);
}

static COLD bool run_add_idle_fiber(struct pool_thread *self)
{
    if (fibers_add_idle(&self->executor.fibers)) {
        self->stackless_since = 0;
        return true;
    }
    return run_has_lost_patience(self);
}

/* For a thread that cannot take the work there is, and so must not count as searching for it. */
static COLD bool run_stand_back(struct pool_thread *self)
{
    if (!scheduler_has_work(self->scheduler) && !pool_thread_expects_mail(self))
        return false;
    wait_group_flush(&self->executor.batch);
    idle_announce(self->scheduler);
    if (!self->executor.thread->ready.first)
        executor_park(&self->executor, deadline_after(MONITOR_PERIOD));
    return true;
}

/* The priority of the job that the thread has at hand, or NOT_IN_LINE if it has none. */
static int run_priority_at_hand(struct pool_thread *self)
{
    struct executor *executor = &self->executor;
    executor_attend(executor);
    struct waiter *waiter = executor->thread->ready.first;
    if (waiter || (waiter = executor->yielded.first))
        return job_priority(&waiter->fiber->job);
    return atomic_get(&self->has_mail, RELAXED) && !self->was_seen_blocked ? WEIR_NORMAL
                                                                           : NOT_IN_LINE;
}

/* Sees that the thread carries a worker if it should, and none if it should not. */
static NOINLINE void run_settle_worker(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    if (!self->worker) {
        int priority = run_priority_at_hand(self);
        bool is_in_line = atomic_get(&self->is_in_line, RELAXED);
        if (priority != NOT_IN_LINE && !pool_thread_has_worker(self) &&
            (!is_in_line || idle_sleeping(idle_word(scheduler)) > 0))
            handover_take_worker(self, priority);
        carry_pick_up(self, MODE_BUSY);
    }
    if (self->worker && !carry_worker_is_active(self)) {
        carry_give_up(self);
        scheduler_wake_for_work(scheduler);
    }
}

/* `is_new`: the thread was started for an idle worker, and its waker has woken no other. */
static void run_once(struct pool_thread *self, bool is_new)
{
    if (UNLIKELY(!self->worker || !carry_worker_is_active(self)))
        run_settle_worker(self);
    /* A job that shares may suspend, which must not fail, so it secures an idle fiber first. */
    self->may_start = LIKELY(pool_thread_has_stack(self)) || run_add_idle_fiber(self);
    struct find find = {0};
    bool found = find_job(self, &find);
    if (!found && (pool_thread_has_stack(self) || !run_stand_back(self)))
        found = search_for_job(self, &find);
    if (UNLIKELY(is_new))
        scheduler_wake_for_work(self->scheduler);
    if (found && find.ready)
        run_resume(self, find.ready);
    else if (UNLIKELY(find.is_for_line))
        (void)carry_pass_to_line(self);
    else if (UNLIKELY(find.recipient))
        roll_pass_worker_on(self, find.recipient);
    else if (found)
        run_start(self, &find);
}

/* Returns only on the thread's own stack, where its first job always starts. */
static void run_loop(struct pool_thread *self, bool is_new)
{
    struct fibers *fibers = &self->executor.fibers;
    for (; LIKELY(!self->has_retired); is_new = false) {
        if (UNLIKELY(fibers->current != &fibers->own) && pool_thread_suspended(self) == 0)
            fibers_return_to_own(fibers);
        else
            run_once(self, is_new);
    }
}

void run_on_fiber(struct coroutine *coroutine)
{
    (void)coroutine;
    run_loop(current_pool_thread(), false);
}

/* A hook is no job, so if it waits, the thread blocks and keeps its worker. */
static void run_hook(struct pool_thread *self, void (*hook)(int number, void *arg))
{
    struct context context = self->scheduler->hook_context;
    if (!hook)
        return;
    context_switch_to(&context);
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    atomic_set(&self->is_in_hook, true, RELAXED);
    safepoint_enter(&self->executor.safepoint);
    hook(self->number, self->scheduler->options->arg);
    FORBID_UNWINDING();
    safepoint_leave(&self->executor.safepoint);
    atomic_set(&self->is_in_hook, false, RELAXED);
    context_switch_to(NULL);
}

/* The thread may have been started from any task, so it takes nothing over from its creator. */
static void run_prepare(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    char suffix[16] = "-block";
    if (pool_thread_has_number(self))
        (void)snprintf(suffix, sizeof suffix, "-%d", self->number);
    os_thread_name(scheduler->options->name, suffix);
    current_thread = self->executor.thread;
    pin_start(self);
    os_thread_set_signal_mask(&scheduler->signal_mask);
    (void)float_mode_set(scheduler->float_mode);
    if (pool_thread_has_number(self))
        trace_thread_starts(scheduler->options->name, self->number);
    safepoint_start(&self->executor.safepoint);
    self->free_since = 0;
}

/* Asking the C library for the bounds would give each thread a heap of its own. */
static void run_adopt_stack(struct pool_thread *self, char *top)
{
    size_t size =
        self->scheduler->options->stack_size + THREAD_STACK_HEADROOM - THREAD_STACK_OVERHEAD;
    fibers_adopt_thread(&self->executor.fibers, top - size, top);
    current_thread->stack = (struct stack_bounds){(uintptr_t)top - size, (uintptr_t)top};
}

static void run_finish(struct pool_thread *self)
{
    executor_clear(&self->executor);
    thread_clear(current_thread);
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    pin_stop(self);
    safepoint_enter(&self->executor.safepoint);
    current_thread = NULL;
    threads_note_end(self);
}

static void run_only_job(struct pool_thread *self, char *top)
{
    struct work *work;
    run_adopt_stack(self, top);
    while (!(work = mail_take(self)))
        executor_park(&self->executor, WEIR_FOREVER);
    run_work(self, work, true);
    current_thread->executor = NULL;
}

static void run_with_hooks(struct pool_thread *self, char *top)
{
    struct scheduler *scheduler = self->scheduler;
    run_hook(self, scheduler->options->on_start);
    run_adopt_stack(self, top);
    /* Only now, or jobs would be sent to wait behind the hook. */
    if (!scheduler_has_spare_threads(scheduler))
        (void)sharing_enrol(self, self->number);
    thread_keep_float_mode(current_thread, scheduler->float_mode);
    current_thread->executor = &self->executor;
    run_loop(self, self->number >= scheduler->worker_count);
    current_thread->executor = NULL;
    run_hook(self, scheduler->options->on_stop);
}

void *run_thread(void *arg)
{
    struct pool_thread *self = arg;
    run_prepare(self);
    if (pool_thread_has_number(self))
        run_with_hooks(self, __builtin_frame_address(0));
    else
        run_only_job(self, __builtin_frame_address(0));
    run_finish(self);
    return NULL;
}
