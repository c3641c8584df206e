/* carry.c: see carry.h. */
#include "workers/carry.h"

#include "hardware/placement.h"
#include "workers/forks.h"
#include "workers/pin.h"
#include "workers/queues.h"

void carry_pick_up(struct pool_thread *self, enum mode mode)
{
    struct scheduler *scheduler = self->scheduler;
    /* Acquire: pairs with assign_worker(), and so with the last holder's putting it down. */
    int index = atomic_get(&self->held, ACQUIRE);
    if (index == NO_WORKER)
        return;
    pin_drop_stale(self, &scheduler->workers[index]);
    self->worker = &scheduler->workers[index];
    self->last_worker = index;
    self->overtakes = self->was_seen_blocked = false;
    /* A thread may make only one choice with it, so the round of sources goes with the worker. */
    self->executor.picks_to_fairness = self->worker->fairness.picks_left;
    self->fairness_source = self->worker->fairness.source;
    self->executor.counters = &self->worker->counters;
    if (counters_mode(self->executor.counters) != mode)
        (void)counters_switch(self->executor.counters, mode);
    /* Release: pairs with worker_fork_queue(). Thieves can find the queue at every moment. */
    if (worker_fork_queue(self->worker) != &self->fork_queue)
        atomic_set(&self->worker->fork_queue, &self->fork_queue, RELEASE);
    (void)fork_queue_set_transient(&self->fork_queue, false);
    atomic_fence(); /* pairs with the fence in monitor_park_until_alerted() */
    idle_alert_monitor(scheduler);
}

void carry_put_down(struct pool_thread *self)
{
    if (!self->worker)
        return;
    self->worker->fairness =
        (struct fairness){self->executor.picks_to_fairness, self->fairness_source};
    self->worker = NULL;
    self->executor.counters = NULL;
    /* Its forks have moved to the registry, and any worker may take them now. */
    if (fork_queue_set_transient(&self->fork_queue, true))
        fork_announce(&self->fork_queue, NULL);
}

void carry_give_up(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    struct worker *worker = &scheduler->workers[pool_thread_held(self)];
    carry_put_down(self);
    if (counters_mode(&worker->counters) != MODE_ASLEEP)
        (void)counters_switch(&worker->counters, MODE_ASLEEP);
    handover_release(self);
}

bool carry_line_goes_first(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    if (!self->worker || !carry_worker_is_active(self))
        return false;
    if (line_has_had_enough(scheduler) && scheduler_has_work(scheduler))
        return false;
    int priority = line_priority(scheduler);
    return priority > WEIR_HIGH || !scheduler_has_work_above(scheduler, priority);
}

bool carry_pass_to_line(struct pool_thread *self)
{
    carry_put_down(self);
    bool has_passed = handover_to_line(self);
    if (!has_passed)
        carry_pick_up(self, MODE_BUSY);
    return has_passed;
}

void carry_find_deque(struct pool_thread *self)
{
    if (self->is_guest && !pool_thread_has_worker(self) &&
        !atomic_get(&self->is_in_line, RELAXED) && executor_job(&self->executor)->work)
        handover_take_worker(self, job_priority(executor_job(&self->executor)));
    /* Between jobs, the thread's loop sees to this. */
    if (atomic_get(&self->executor.safepoint.is_entered, RELAXED))
        carry_pick_up(self, MODE_BUSY);
}

static bool carry_has_tasks_at_hand(struct pool_thread *self)
{
    struct scheduler *scheduler = self->scheduler;
    int index = pool_thread_held(self);
    return index != NO_WORKER && (worker_has_tasks(&scheduler->workers[index]) ||
                                  atomic_get(&scheduler->urgent, RELAXED));
}

bool carry_has_work_at_hand(struct pool_thread *self)
{
    return carry_has_tasks_at_hand(self) ||
           (pool_thread_held(self) != NO_WORKER && line_priority(self->scheduler) != NOT_IN_LINE);
}

bool carry_may_spin(struct pool_thread *self)
{
    struct deque *injectors = self->scheduler->injectors;
    return pool_thread_may_spin(self) && !carry_has_tasks_at_hand(self) &&
           deque_is_empty(&injectors[INJECTOR_NORMAL]) && deque_is_empty(&injectors[INJECTOR_LOW]);
}

bool pool_thread_keeps_blocking(struct pool_thread *self)
{
    weir_time now = clock_now(), cpu_time = vitals_cpu_time(thread_os_id(self->executor.thread));
    long sleeps = vitals_own_sleeps();
    /* The first time, the monitor's word is enough. */
    bool keeps_blocking =
        !self->awake_since ||
        (sleeps > self->sleeps && 2 * (cpu_time - self->cpu_time) < now - self->awake_since);
    self->awake_since = now;
    self->cpu_time = cpu_time;
    self->sleeps = sleeps;
    return keeps_blocking;
}

bool scheduler_lets_caller_spin(void)
{
    struct pool_thread *self = current_pool_thread();
    return self && pool_thread_is_free(self) && carry_may_spin(self);
}

struct worker_run scheduler_audience(struct scheduler *scheduler, int count)
{
    struct pool_thread *self = scheduler_current_thread(scheduler);
    int span = scheduler_active(scheduler);
    int first = self ? pool_thread_held(self) : NO_WORKER;
    if (first == NO_WORKER)
        first = placement_nearest_worker(scheduler->placement);
    return (struct worker_run){first >= 0 && first < span ? first : 0, MINIMUM(count, span), span};
}
