/* executor.c: suspends fibers, finds those whose waits have ended, and resumes them. */
#include "wait/executor.h"

#include "base/context.h"
#include "platform/os_thread.h"

void executor_collect_woken(struct executor *executor)
{
    /* Acquire: pairs with the push in waiter_resume(). */
    struct waiter *newest = atomic_swap(&executor->thread->woken, NULL, ACQUIRE), *oldest = NULL;
    for (struct waiter *next; newest; newest = next) {
        waiter_prefetch(newest);
        next = newest->next;
        waiter_chain(&oldest, newest);
    }
    for (struct waiter *next; oldest; oldest = next) {
        next = oldest->next;
        waiter_queue_append(&executor->thread->ready, oldest);
    }
}

NOINLINE void executor_check_clock(struct executor *executor)
{
    weir_time now = clock_now();
    for (struct timer *timer;
         (timer = timers_first(&executor->timers)) && timer->deadline <= now;) {
        struct waiter *waiter = CONTAINER_OF(timer, struct waiter, timer);
        timers_remove(&executor->timers, timer);
        if (waiter_claim(waiter, -ETIMEDOUT))
            waiter_queue_append(&executor->thread->ready, waiter);
    }
    if (executor->descriptors.interests > 0 && now - executor->last_poll >= POLL_PERIOD) {
        executor->last_poll = now;
        descriptors_collect(&executor->descriptors, &executor->thread->parker, 0);
    }
}

struct waiter *executor_next_fiber(struct executor *executor)
{
    if (!executor->thread->ready.first || executor->picks_to_fairness == 0 ||
        atomic_get(executor->urgent, RELAXED))
        return NULL;
    executor_attend(executor);
    executor->picks_to_fairness--;
    return waiter_queue_take(&executor->thread->ready);
}

/* A long queue's stacks are cold, and compete for the same cache sets. */
static void executor_prefetch_ready(const struct executor *executor)
{
    uintptr_t waiter = (uintptr_t)executor->thread->ready.first;
    if (!waiter || !executor->thread->ready.first->next)
        return;
    for (uintptr_t at = waiter - RESUME_PREFETCH_BELOW; at < waiter + RESUME_PREFETCH_ABOVE;
         at += CACHE_LINE)
        PREFETCH((const char *)at);
}

void executor_resume(struct executor *executor, struct waiter *waiter)
{
    executor_prefetch_ready(executor);
    const struct work *work = waiter->fiber->job.work;
    if (!work || work->wait_group != executor->batch.wait_group)
        wait_group_flush(&executor->batch);
    if (waiter->fiber != executor->fibers.current)
        fibers_switch(&executor->fibers, waiter->fiber);
}

/* A crowd at the buffer's other end would each run only to wait again, so the waiter goes ahead of
 * them. Only every second turn may do this, so the queue still moves. */
void executor_hasten(struct waiter *waiter)
{
    struct executor *executor = current_executor();
    struct waiter_queue *ready = executor ? &executor->thread->ready : NULL;
    if (ready && ready->first && waiter->fiber && waiter->thread == executor->thread &&
        waiters_are_rivals(ready->first, ready->last) && !waiters_are_rivals(waiter, ready->last) &&
        atomic_get(&executor->turn.number, RELAXED) - executor->last_hastening > 1) {
        executor->last_hastening = atomic_get(&executor->turn.number, RELAXED);
        waiter_chain(&ready->first, waiter);
    } else {
        waiter_resume(waiter);
    }
}

static ALWAYS_INLINE void executor_run_others(struct executor *executor, struct waiter *waiter)
{
    if (waiter->reason == WAIT_YIELD) {
        waiter_queue_append(&executor->yielded, waiter);
        executor->yielded_is_next &= executor->yielded.first != waiter;
    }
    struct waiter *next = executor_next_fiber(executor);
    if (next)
        executor_resume(executor, next);
    else
        fibers_switch(&executor->fibers, fibers_pop_idle(&executor->fibers));
}

/* Page faults and system calls make one step slow in a task that computes nothing. So the longest
 * step since the thread was free is excused, up to a bound. Returns what this one adds to that. */
static weir_time executor_excuse(struct executor *executor, weir_time step)
{
    return MAXIMUM(MINIMUM(step, SPIN_LONGEST) - atomic_get(&executor->excused, RELAXED), 0);
}

bool executor_jobs_compute(struct executor *executor)
{
    weir_time began = atomic_get(&executor->step_began, RELAXED),
              step = began ? clock_rough() - began : 0;
    return atomic_get(&executor->computed, RELAXED) + step - executor_excuse(executor, step) >
           (weir_time)CHUNK_TIME;
}

NOINLINE void executor_end_step(struct executor *executor, bool ends_turn)
{
    weir_time now = clock_rough(), step = now - atomic_get(&executor->step_began, RELAXED),
              excuse = executor_excuse(executor, step),
              computed = atomic_get(&executor->computed, RELAXED) + step - excuse;
    counter_add(&executor->excused, excuse);
    atomic_set(&executor->computed, MAXIMUM(computed - (ends_turn ? 2 * LINGER_TIME : 0), 0),
               RELAXED);
    /* A task that seldom waits must not go on reading the clock. */
    atomic_set(&executor->step_began, ends_turn || computed > SPIN_LONGEST ? 0 : now, RELAXED);
}

void executor_suspend(struct executor *executor, struct waiter *waiter, weir_time deadline)
{
    safepoint_leave(&executor->safepoint);
    waiter->fiber->job.context = context_switch_to(NULL);
    waiter->fiber->job.waiter = waiter;
    executor_note_call(executor, true);
    counter_add(&executor->waits_begun, 1);
    counter_add(&executor->partners, waiter->partnership);
    counter_add(&executor->load, waiter->load);
    counter_add(&executor->suspended, 1);
    executor->newest = waiter->fiber;
    if (deadline != WEIR_FOREVER)
        timers_add(&executor->timers, &waiter->timer, deadline);

    if (executor_job_is_alone(executor))
        executor->wait_alone(executor, waiter);
    else
        executor_run_others(executor, waiter);

    timers_remove(&executor->timers, &waiter->timer);
    counter_add(&executor->suspended, -1);
    counter_add(&executor->load, -(uint64_t)waiter->load);
    counter_add(&executor->partners, -(uint64_t)waiter->partnership);
    waiter->fiber->job.waiter = NULL;
    executor->newest = NULL;
    executor_begin_turn(executor, waiter->fiber);
    context_switch_to(waiter->fiber->job.context);
    safepoint_enter(&executor->safepoint);
}

void executor_park(struct executor *executor, weir_time deadline)
{
    struct parker *parker = &executor->thread->parker;
    deadline = MINIMUM(deadline, timers_next_deadline(&executor->timers));
    /* A join may have used up the wake that came with these. */
    if (atomic_get(&executor->thread->woken, SEQ_CST) || tokens_await_delivery())
        return;
    struct counters *counters = executor->counters;
    enum mode mode = counters ? counters_switch(counters, MODE_ASLEEP) : MODE_ASLEEP;
    atomic_set(&executor->turn.function, 0, RELAXED);
    safepoint_enter(&executor->safepoint);
    if (executor->descriptors.interests > 0) {
        executor->descriptors.has_lone_fiber = atomic_get(&executor->suspended, RELAXED) == 1;
        executor->descriptors.is_alone = executor_job(executor)->waiter != NULL;
        descriptors_collect(&executor->descriptors, parker, MAXIMUM(deadline, 1));
        executor->last_poll = clock_now();
    } else {
        parker_park(parker, deadline);
    }
    safepoint_leave(&executor->safepoint);
    if (counters)
        (void)counters_switch(counters, mode);
}

void executor_drop_local_scope(struct executor *executor)
{
    if (FAULT_POINT(local_scope_users, executor->local_scope_users > 0))
        (void)atomic_add(&executor->local_scope->references, executor->local_scope_users, RELAXED);
    scope_release(executor->local_scope);
    executor->local_scope = NULL;
    executor->local_scope_users = 0;
}

void executor_forget_waits(struct executor *executor)
{
    executor_drop_local_scope(executor);
    if (executor->descriptors.scan) {
        descriptors_destroy(&executor->descriptors);
        executor->descriptors = (struct descriptors){0};
    }
}

COLD void executor_clear(struct executor *executor)
{
    executor_forget_waits(executor);
    while (fibers_drop_idle(&executor->fibers))
        continue;
    fibers_destroy(&executor->fibers);
    executor->fibers = (struct fibers){0};
}

enum mode executor_switch_mode(struct executor *executor, enum mode mode)
{
    safepoint_hold(&executor->safepoint);
    if (executor->counters)
        mode = counters_switch(executor->counters, mode);
    safepoint_let_go(&executor->safepoint);
    return mode;
}

void executor_note_steal(struct executor *executor)
{
    safepoint_hold(&executor->safepoint);
    if (executor->counters)
        counters_note_steal(executor->counters);
    safepoint_let_go(&executor->safepoint);
}

void thread_park(struct thread *thread, weir_time deadline)
{
    if (!thread) {
        os_thread_sleep(UNWAKEABLE_NAP); /* memory was too short to give it a record */
    } else if (thread->sleepers) {
        (void)atomic_add(thread->sleepers, 1, RELAXED);
        parker_park(&thread->parker, deadline);
        (void)atomic_sub(thread->sleepers, 1, RELAXED);
    } else if (!thread->executor) {
        parker_park(&thread->parker, deadline);
    } else {
        enum mode mode = executor_switch_mode(thread->executor, MODE_ASLEEP);
        parker_park(&thread->parker, deadline);
        (void)executor_switch_mode(thread->executor, mode);
    }
}
