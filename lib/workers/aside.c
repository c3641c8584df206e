/* aside.c: see aside.h. */
#include "workers/aside.h"

#include "wait/waiter.h"
#include "workers/carry.h"
#include "workers/crowding.h"
#include "workers/pin.h"
#include "workers/queues.h"

void aside_step_out(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    self->overtakes = self->was_seen_blocked = self->shares_cpu = false;
    if (!self->worker) {
        handover_leave_line(self);
        carry_pick_up(self, MODE_BUSY);
    }
    if (!self->worker || (carry_line_is_next(self) && carry_pass_to_line(self)))
        return;
    carry_give_up(self);
    scheduler_wake_for_work(scheduler);
}

void aside_step_in(struct pool_thread *self, int priority)
{
    if (!pool_thread_has_worker(self))
        handover_take_worker(self, priority);
    carry_pick_up(self, MODE_BUSY);
}

static bool aside_wait_is_over(struct executor *executor)
{
    executor_attend(executor);
    return waiter_queue_take(&executor->thread->ready) != NULL;
}

/* It may be a while until the thread runs again, and the dump need not wait for that. */
static void aside_yield(struct pool_thread *self)
{
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    safepoint_enter(&self->executor.safepoint);
    os_thread_yield();
    safepoint_leave(&self->executor.safepoint);
}

/* It yields at once if it has no worker to keep, or else after a moment. */
static bool aside_spin(struct pool_thread *self)
{
    struct spin spin = spin_begin(&self->executor.thread->spinner);
    bool is_over = false, yields = spin_may_yield(&spin);
    while (!is_over && spin_continues(&spin)) {
        bool keeps_worker =
            self->worker && carry_may_spin(self) && line_priority(self->scheduler) == NOT_IN_LINE;
        if (!keeps_worker && !yields)
            return false;
        if (!keeps_worker)
            aside_step_out(self);
        if (yields && (!keeps_worker || rough_elapsed(spin.start, spin.now, LOOK_TIME))) {
            aside_yield(self);
            spin_note_yield(&spin);
        }
        is_over = aside_wait_is_over(&self->executor);
    }
    return spin_end(&spin, is_over);
}

static void aside_park(struct pool_thread *self, struct waiter *waiter)
{
    bool is_join = wait_has_trait(waiter->reason, WAIT_IS_JOIN);
    /* A join has had its spin already. */
    if (wait_has_trait(waiter->reason, WAIT_IS_OFTEN_BRIEF) && !is_join &&
        self->scheduler->most_spinners > 0 && aside_spin(self))
        return;
    FAULT_POINT(step_out, aside_step_out(self));
    /* Release: pairs with aside_pass_worker(), which may then give the thread a worker. */
    atomic_set(&waiter->wants_worker, is_join, RELEASE);
    while (!aside_wait_is_over(&self->executor))
        executor_park(&self->executor, WEIR_FOREVER);
}

struct aside_call {
    void (*fn)(void *arg);
    void *arg;
};

void aside_run(struct pool_thread *self, void (*fn)(void *arg), void *arg)
{
    struct executor *executor = &self->executor;
    aside_step_out(self);
    pin_set_unbound(self, true);
    atomic_set(&executor->turn.function, 0, RELAXED);
    executor->thread->executor = NULL;
    safepoint_enter(&executor->safepoint);
    coroutine_call_apart(&executor->fibers.current->coroutine, fn, arg);
    safepoint_leave(&executor->safepoint);
    executor->thread->executor = executor;
    pin_set_unbound(self, false);
}

void aside_call(struct waiter *waiter, void (*fn)(void *arg), void *arg)
{
    waiter->in_place = &(struct aside_call){fn, arg};
    (void)waiter_claim(waiter, 0);
    (void)waiter_park(waiter, WEIR_FOREVER);
}

/* A task that has spawned others may be waiting for their results in any of these ways too. */
static bool aside_is_for_children(const struct pool_thread *self, const struct waiter *waiter)
{
    return waiter->is_parent ||
           (self->spawns > 0 && wait_has_trait(waiter->reason, WAIT_CARRIES_RESULTS));
}

void aside_wait(struct executor *executor, struct waiter *waiter)
{
    struct pool_thread *self = pool_thread_of_executor(executor);
    bool steps_in = true, is_parent = aside_is_for_children(self, waiter);
    wait_group_flush(&executor->batch);
    if (is_parent)
        crowding_count_parent(self->scheduler, self->is_early, 1);
    if (waiter->is_parent && scheduler_is_crowded(self->scheduler))
        crowding_order_all(self->scheduler);
    if (waiter->reason == WAIT_YIELD) {
        steps_in = scheduler_has_work(self->scheduler);
        if (steps_in) {
            atomic_set(&self->scheduler->idle.line_streak, LINE_LONGEST_STREAK, RELAXED);
            aside_step_out(self);
        }
        aside_yield(self);
    } else if (waiter->in_place) {
        aside_run(self, waiter->in_place->fn, waiter->in_place->arg);
    } else {
        aside_park(self, waiter);
    }
    if (is_parent)
        crowding_count_parent(self->scheduler, self->is_early, -1);
    if (steps_in && !self->worker) {
        int priority = job_priority(executor_job(executor));
        aside_step_in(self, waiter->gives_way && priority == WEIR_NORMAL ? WEIR_LOW : priority);
    }
}

void aside_pass_worker(struct executor *executor, struct waiter *waiter)
{
    /* Acquire: pairs with aside_park(). */
    if (!atomic_get(&waiter->wants_worker, ACQUIRE))
        return;
    struct pool_thread *self = pool_thread_of_executor(executor);
    struct pool_thread *joiner = pool_thread_of_executor(waiter->thread->executor);
    if (!self->worker || joiner->scheduler != self->scheduler || joiner->is_guest ||
        pool_thread_suspended(self) > 0 || atomic_get(&self->scheduler->urgent, RELAXED))
        return;
    FAULT_POINT(put_down, carry_put_down(self));
    self->has_just_run = false; /* the joiner needs its CPU too */
    (void)handover_to(self, joiner, NO_WORKER);
}
