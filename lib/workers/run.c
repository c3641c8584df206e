/* run.c: a thread's loop, which lies at the base of each of its fibers, and its start and end. */
#include "workers/run.h"

#include "base/trace.h"
#include "workers/carry.h"
#include "workers/dispatch.h"
#include "workers/find.h"
#include "workers/roll.h"
#include "workers/search.h"
#include "workers/steal.h"
#include "workers/threads.h"

/* How long a thread with no stack to spare, and no fiber ending, waits before it refuses tasks. */
#define STACKLESS_PATIENCE WEIR_SECONDS(1)
#define STACKLESS_NAP (STACKLESS_PATIENCE / 100)

static void run_resume(struct pool_thread *self, struct waiter *waiter)
{
    sharing_end_wait(self);
    carry_release_slot(self);
    /* This fiber becomes a spare, and goes on from here when it is next needed. */
    fibers_push_spare(&self->executor.fibers, self->executor.fibers.current);
    executor_resume(&self->executor, waiter);
}

static void run_work(struct pool_thread *self, struct work *work)
{
    struct executor *executor = &self->executor;
    struct fiber *fiber = executor->fibers.current;
    if (work->wait_group != executor->batch.wait_group)
        wait_group_flush(&executor->batch);
    carry_release_slot(self);
    fiber->work = work;
    work->run(work, self, LIKELY(executor->fibers.spares) ? 0 : -ENOMEM);
    fiber->work = NULL;
}

/* The fiber in whose place this work may run, because it cannot resume until the work has ended. */
static struct fiber *run_joiner_of(struct pool_thread *self, const struct work *work)
{
    struct fiber *joiner = work ? find_sole_joiner(self) : NULL;
    if (!joiner || sharing_is_forbidden(self->scheduler) || sleeper_expects_mail(&self->sleeper))
        return NULL;
    const void *awaited = joiner->waiter->awaited;
    return awaited == work || awaited == work->wait_group ? joiner : NULL;
}

static void run_start(struct pool_thread *self, const struct find *find)
{
    struct fiber *fiber = self->executor.fibers.current, *joiner = run_joiner_of(self, find->work);
    if (!joiner && dispatch(self, find))
        return;
    self->free_since = 0;
    fiber->joiner = joiner;
    fiber->joiner_count = joiner ? joiner->joiner_count + 1 : 0;
    holdings_clear(&fiber->holdings);
    if (find->work)
        run_work(self, find->work);
    else
        dispatch_run_stolen(self, find);
    if (joiner)
        self->executor.newest = joiner;
    if (LIKELY(self->executor.fibers.spares))
        self->stackless_since = 0;
    /* It has no private forks left, but the next fiber may fork in another pool. */
    (void)fork_queue_flush(&self->fork_queue);
    struct waiter *next = joiner && !self->successor ? executor_next_fiber(&self->executor) : NULL;
    if (next)
        run_resume(self, next);
}

static COLD bool run_replace_spare(struct pool_thread *self)
{
    if (fibers_add_spare(&self->executor.fibers)) {
        self->stackless_since = 0;
        return true;
    }
    if (!self->stackless_since)
        self->stackless_since = clock_now();
    /* From then on it takes tasks only to refuse them. */
    return clock_now() - self->stackless_since > STACKLESS_PATIENCE;
}

/* For a thread that cannot take the work there is, and so must not count as searching for it. */
static COLD bool run_stand_back(struct pool_thread *self)
{
    if (!scheduler_has_work(self->scheduler) && !sleeper_expects_mail(&self->sleeper))
        return false;
    wait_group_flush(&self->executor.batch);
    carry_release_slot(self);
    idle_announce(&self->scheduler->idle);
    if (!self->executor.thread->ready.first)
        executor_park(&self->executor, deadline_after(STACKLESS_NAP));
    return true;
}

static bool loan_has_ended(const struct loan *loan)
{
    struct turn *turn = &loan->lender->executor.turn;
    return atomic_get(&turn->number, RELAXED) != loan->turn ||
           !atomic_get(&turn->function, RELAXED);
}

/* For a worker on loan that has no more urgent work. */
static COLD void run_repay(struct pool_thread *self)
{
    struct worker *worker = self->worker;
    struct loan loan = worker->loans[--worker->loan_count];
    if (loan_has_ended(&loan))
        return;
    carry_put_down(self);
    self->has_just_handed_over =
        idle_hand_over(&self->scheduler->idle, &self->sleeper, &loan.lender->sleeper);
    thread_unpark(loan.lender->executor.thread);
    /* The worker had no holder for a moment, and the lender will not pick it up while it computes.
     */
    atomic_fence(); /* pairs with the fence in monitor_park_until_alerted() */
    idle_alert_monitor(&self->scheduler->idle);
}

/* Sees that the thread carries a worker if it should, and none if it should not. */
static NOINLINE void run_settle_worker(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    if (!self->worker) {
        executor_attend(&self->executor);
        bool has_job = self->executor.thread->ready.first || self->executor.yielded.first ||
                       atomic_get(&self->sleeper.has_mail, RELAXED);
        if (has_job && !sleeper_has_worker(&self->sleeper) &&
            idle_sleeping(atomic_get(&scheduler->idle.word, RELAXED)) > 0)
            idle_take_worker(&scheduler->idle, &self->sleeper, pool_thread_suspended(self));
        carry_pick_up(self, MODE_BUSY);
    }
    struct worker *worker = self->worker;
    while (worker && worker->loan_count > 0 &&
           loan_has_ended(&worker->loans[worker->loan_count - 1]))
        worker->loan_count--;
    if (worker && !carry_worker_is_active(self)) {
        carry_give_up(self);
        scheduler_wake_for_work(scheduler);
    }
}

static void run_loop(struct pool_thread *self)
{
    while (LIKELY(!self->has_retired)) {
        if (UNLIKELY(!self->worker || self->worker->loan_count > 0 ||
                     !carry_worker_is_active(self)))
            run_settle_worker(self);
        /* Whatever it starts may suspend, which must not fail, so it secures a spare stack first.
         */
        self->may_start = LIKELY(self->executor.fibers.spares) || run_replace_spare(self);
        struct find find = {0};
        bool found = find_job(self, &find);
        if (!found && UNLIKELY(self->worker && self->worker->loan_count > 0))
            run_repay(self);
        else if (!found && (self->executor.fibers.spares || !run_stand_back(self)))
            found = search_for_job(self, &find);
        if (found && find.ready)
            run_resume(self, find.ready);
        else if (UNLIKELY(find.relief))
            roll_pass_worker_on(self, find.relief);
        else if (found)
            run_start(self, &find);
    }
}

void run_on_fiber(struct coroutine *coroutine)
{
    (void)coroutine;
    struct pool_thread *self = current_pool_thread();
    struct fibers *fibers = &self->executor.fibers;
    run_loop(self);
    fibers_push_spare(fibers, fibers->current);
    fibers_switch(fibers, &fibers->home);
}

/* A hook is not on a fiber, so if it waits, the thread blocks. */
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
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, "-%d", self->number);
    os_thread_name(scheduler->options->name, suffix);
    current_thread = self->executor.thread;
    sleeper_start_pinning(&self->sleeper, scheduler->placement);
    os_thread_set_signal_mask(&scheduler->signal_mask);
    (void)float_mode_set(scheduler->float_mode);
    atomic_set(&self->os_id, thread_os_id(current_thread), RELAXED);
    trace_thread_starts(scheduler->options->name, self->number);
    safepoint_start(&self->executor.safepoint);
    fibers_adopt_thread(&self->executor.fibers);
    self->has_retired = false;
    self->free_since = 0;
}

static void run_finish(struct pool_thread *self)
{
    executor_clear(&self->executor);
    thread_clear(current_thread);
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    atomic_set(&self->os_id, 0, RELAXED);
    safepoint_enter(&self->executor.safepoint);
    sleeper_stop_pinning(&self->sleeper);
    current_thread = NULL;
    threads_note_end(self);
}

void *run_thread(void *arg)
{
    struct pool_thread *self = arg;
    struct executor *executor = &self->executor;
    run_prepare(self);
    run_hook(self, self->scheduler->options->on_start);
    /* Only now, or jobs would be sent to wait behind the hook. */
    if (!scheduler_has_spare_threads(self->scheduler))
        sharing_enrol(self, self->number);
    thread_keep_float_mode(executor->thread, self->scheduler->float_mode);
    executor->thread->executor = executor;
    fibers_switch(&executor->fibers, fibers_pop_spare(&executor->fibers));
    executor->thread->executor = NULL;
    run_hook(self, self->scheduler->options->on_stop);
    run_finish(self);
    return NULL;
}
