/* aside.c: see aside.h. */
#include "workers/aside.h"

#include "wait/waiter.h"
#include "workers/carry.h"
#include "workers/pin.h"
#include "workers/queues.h"

void aside_step_out(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    self->overtakes = self->was_seen_blocked = false;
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

static bool aside_may_spin(struct pool_thread *self)
{
    return self->worker && carry_may_spin(self);
}

static bool aside_wait_is_over(struct executor *executor)
{
    executor_attend(executor);
    return waiter_queue_take(&executor->thread->ready) != NULL;
}

/* A join has had its spin already. */
static bool aside_spin(struct pool_thread *self, const struct waiter *waiter)
{
    if (!wait_has_trait(waiter->reason, WAIT_IS_OFTEN_BRIEF) ||
        wait_has_trait(waiter->reason, WAIT_IS_JOIN) || !aside_may_spin(self))
        return false;
    struct spin spin = spin_begin(&self->executor.thread->spinner);
    bool is_over = false;
    while (!is_over && spin_continues(&spin) && aside_may_spin(self))
        is_over = aside_wait_is_over(&self->executor);
    return spin_end(&spin, is_over);
}

static void aside_yield(struct pool_thread *self, int priority)
{
    bool gives_way = scheduler_has_work(self->scheduler);
    if (gives_way) {
        atomic_set(&self->scheduler->idle.line_streak, LINE_LONGEST_STREAK, RELAXED);
        aside_step_out(self);
    }
    /* It may be a while until the thread runs again, and the dump need not wait for that. */
    atomic_set(&self->executor.turn.function, 0, RELAXED);
    safepoint_enter(&self->executor.safepoint);
    os_thread_yield();
    safepoint_leave(&self->executor.safepoint);
    if (gives_way)
        aside_step_in(self, priority);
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

void aside_wait(struct executor *executor, struct waiter *waiter)
{
    struct pool_thread *self = pool_thread_of_executor(executor);
    struct job *job = executor_job(executor);
    wait_group_flush(&executor->batch);
    if (waiter->reason == WAIT_YIELD) {
        aside_yield(self, job_priority(job));
        return;
    }
    if (waiter->in_place) {
        aside_run(self, waiter->in_place->fn, waiter->in_place->arg);
        aside_step_in(self, job_priority(job));
        return;
    }
    if (aside_spin(self, waiter))
        return;
    FAULT_POINT(step_out, aside_step_out(self));
    bool is_join = wait_has_trait(waiter->reason, WAIT_IS_JOIN);
    /* Release: pairs with aside_pass_worker(), which may then give the thread a worker. */
    atomic_set(&waiter->wants_worker, is_join, RELEASE);
    if (is_join)
        (void)atomic_add(&self->scheduler->parked_joiners, 1, RELAXED);
    while (!aside_wait_is_over(executor))
        executor_park(executor, WEIR_FOREVER);
    if (is_join)
        (void)atomic_sub(&self->scheduler->parked_joiners, 1, RELAXED);
    aside_step_in(self, job_priority(job));
}

void aside_pass_worker(struct executor *executor, struct waiter *waiter)
{
    /* Acquire: pairs with aside_wait(). */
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
