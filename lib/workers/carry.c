/* carry.c: see carry.h. */
#include "workers/carry.h"

#include "forkjoin/fork.h"
#include "hardware/placement.h"

void carry_pick_up(struct pool_thread *self, enum mode mode)
{
    struct scheduler *scheduler = self->scheduler;
    /* Acquire: pairs with idle_assign(), and so with the last holder's putting it down. */
    int index = atomic_get(&self->sleeper.worker, ACQUIRE);
    if (index == NO_WORKER)
        return;
    self->worker = &scheduler->workers[index];
    self->last_worker = index;
    self->executor.counters = &self->worker->counters;
    if (counters_mode(self->executor.counters) != mode)
        (void)counters_switch(self->executor.counters, mode);
    /* Release: pairs with domain_worker_queue(). Thieves can find the queue at every moment. */
    if (domain_worker_queue(&scheduler->forks, index) != &self->fork_queue)
        atomic_set(&scheduler->forks.worker_queues[index], &self->fork_queue, RELEASE);
    (void)fork_queue_set_transient(&self->fork_queue, false);
    idle_alert_monitor(&scheduler->idle);
}

void carry_put_down(struct pool_thread *self)
{
    if (!self->worker)
        return;
    carry_release_slot(self);
    self->worker = NULL;
    self->executor.counters = NULL;
    /* Its forks have moved, and need no slot now. */
    if (fork_queue_set_transient(&self->fork_queue, true))
        fork_announce(&self->fork_queue, NULL);
}

void carry_give_up(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    struct worker *worker = &scheduler->workers[atomic_get(&self->sleeper.worker, RELAXED)];
    carry_put_down(self);
    worker->loan_count = 0;
    if (counters_mode(&worker->counters) != MODE_ASLEEP)
        (void)counters_switch(&worker->counters, MODE_ASLEEP);
    idle_release_worker(&scheduler->idle, &self->sleeper);
}

bool carry_take_slot(struct pool_thread *self)
{
    struct concurrency_slots *slots = &self->scheduler->forks.slots;
    struct worker *worker = self->worker;
    /* The loop releases the slot, so no fiber may switch straight to another meanwhile. */
    if (!worker->has_slot)
        self->executor.must_visit_loop = worker->has_slot =
            domain_take_slot(&self->scheduler->forks);
    else if (concurrency_slots_are_overdrawn(slots))
        carry_release_slot(self);
    return worker->has_slot;
}

void worker_announce_tasks(struct worker *worker, struct idle *idle)
{
    /* The fence in here also pairs with the one in worker_note_empty(). */
    unsigned word = idle_observe(idle);
    if (UNLIKELY(!atomic_get(&worker->may_have_tasks, RELAXED)))
        atomic_set(&worker->may_have_tasks, true, RELAXED);
    if (UNLIKELY(idle_needs_waking(word)))
        idle_wake_one(idle);
}

/* Returns the worker on whose deque it is, or NULL. */
static struct worker *carry_push(struct pool_thread *self, struct work *work)
{
    safepoint_hold(&self->executor.safepoint);
    struct worker *worker =
        self->worker && deque_push(&self->worker->tasks, work) ? self->worker : NULL;
    safepoint_let_go(&self->executor.safepoint);
    return worker;
}

void scheduler_enqueue(struct scheduler *scheduler, struct work *work, weir_priority priority)
{
    struct pool_thread *self = priority == WEIR_NORMAL ? scheduler_current_thread(scheduler) : NULL;
    struct worker *worker = self ? carry_push(self, work) : NULL;
    if (worker) {
        worker_announce_tasks(worker, &scheduler->idle);
    } else {
        injector_push(&scheduler->injectors[INJECTOR_NORMAL + priority], work);
        idle_announce(&scheduler->idle);
    }
}

void scheduler_enqueue_successor(struct pool_thread *self, struct work *work)
{
    struct work *surplus = self->successor;
    self->successor = work;
    if (!surplus)
        return;
    /* It is not at its safepoint, so its worker cannot be taken meanwhile. */
    struct deque *deque = self->worker ? &self->worker->tasks : NULL;
    if (deque)
        atomic_set(&deque->surplus_end, atomic_get(&deque->bottom, RELAXED) + 1, RELAXED);
    scheduler_enqueue(self->scheduler, surplus, WEIR_NORMAL);
}

bool scheduler_lets_caller_spin(void)
{
    struct pool_thread *self = current_pool_thread();
    if (!self || !pool_thread_may_spin(self) || sleeper_expects_mail(&self->sleeper) ||
        pool_thread_suspended(self) != self->executor.fibers.current->joiner_count)
        return false;
    struct scheduler *scheduler = self->scheduler;
    int index = atomic_get(&self->sleeper.worker, RELAXED);
    if (index == NO_WORKER)
        return true;
    for (int priority = 0; priority < INJECTOR_COUNT; priority++) {
        if (!injector_is_empty(&scheduler->injectors[priority]))
            return false;
    }
    return !worker_has_tasks(&scheduler->workers[index]);
}

struct worker_run scheduler_audience(struct scheduler *scheduler, int count)
{
    struct pool_thread *self = scheduler_current_thread(scheduler);
    int span = atomic_get(&scheduler->idle.active, RELAXED);
    int first = self ? atomic_get(&self->sleeper.worker, RELAXED) : NO_WORKER;
    if (first == NO_WORKER)
        first = placement_nearest_worker(scheduler->placement);
    return (struct worker_run){first >= 0 && first < span ? first : 0, MINIMUM(count, span), span};
}
