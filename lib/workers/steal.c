/* steal.c: looks through other workers' and threads' work, nearest first. */
#include "workers/steal.h"

#include "workers/carry.h"

#define LONE_TASK_PATIENCE WEIR_US(2)

static struct fork_queue *neighbour_queue(struct pool_thread *self, int rank)
{
    return domain_worker_queue(&self->scheduler->forks, self->worker->steal_order[rank]);
}

static bool count_steal(struct worker *worker, bool won)
{
    if (won)
        counters_note_steal(&worker->counters);
    else
        counter_add(&worker->counters.failed_steals, 1);
    return won;
}

static bool may_steal_from(struct pool_thread *self, struct fork_queue *queue)
{
    return queue == &self->fork_queue || !fork_queue_needs_slot(queue) || carry_take_slot(self);
}

static bool try_fork_queue(struct pool_thread *self, struct fork_queue *queue, struct find *find)
{
    return fork_queue_has_job(queue) && may_steal_from(self, queue) &&
           count_steal(self->worker, fork_queue_steal(queue, NULL, 0, &find->stolen_job));
}

bool steal_fork(struct pool_thread *self, struct find *find)
{
    struct fork_domain *domain = &self->scheduler->forks;
    /* A fork cannot be refused, so it needs a stack to spare. */
    if (!self->executor.fibers.spares || !domain_allows_theft(domain))
        return false;
    if (try_fork_queue(self, &self->fork_queue, find))
        return true;
    for (struct fork_queue *queue = registry_first(&domain->registry); queue;
         queue = registry_next(queue)) {
        if (try_fork_queue(self, queue, find))
            return true;
    }
    for (int rank = 0; rank < domain->worker_count - 1; rank++) {
        if (try_fork_queue(self, neighbour_queue(self, rank), find))
            return true;
    }
    return false;
}

static bool worker_is_choosing(struct scheduler *scheduler, struct worker *worker)
{
    struct pool_thread *holder = scheduler_holder(scheduler, worker->index);
    return holder && !atomic_get(&holder->executor.safepoint.is_entered, RELAXED);
}

/* An owner that spawns one task and then waits will run it at once, and more cheaply. */
static bool worker_is_worth_robbing(struct scheduler *scheduler, struct worker *victim)
{
    int64_t size = deque_size(&victim->tasks);
    if (size != 1)
        return size > 1;
    int64_t top = atomic_get(&victim->tasks.top, RELAXED);
    if (top < atomic_get(&victim->tasks.surplus_end, RELAXED))
        return true;
    bool was_choosing = worker_is_choosing(scheduler, victim);
    spin_out(clock_rough(), LONE_TASK_PATIENCE);
    return atomic_get(&victim->tasks.top, RELAXED) == top && !was_choosing &&
           !worker_is_choosing(scheduler, victim);
}

static bool try_deque(struct worker *worker, struct deque *deque, struct find *find)
{
    return count_steal(worker, (find->work = deque_steal(deque)) != NULL);
}

bool steal_task(struct pool_thread *self, struct find *find)
{
    struct scheduler *scheduler = self->scheduler;
    struct worker *worker = self->worker;
    for (int rank = 0; rank < scheduler->worker_count - 1; rank++) {
        struct worker *victim = &scheduler->workers[worker->steal_order[rank]];
        if ((worker_is_worth_robbing(scheduler, victim) &&
             try_deque(worker, &victim->tasks, find)) ||
            (deque_size(&victim->intake) > 0 && try_deque(worker, &victim->intake, find)))
            return true;
    }
    return false;
}

static bool try_rescue(struct pool_thread *self, struct fork_queue *queue, bool certain)
{
    return (fork_queue_state(queue) & FORK_QUEUE_REQUESTED) && may_steal_from(self, queue) &&
           fork_queue_rescue(queue, certain);
}

bool steal_rescue(struct pool_thread *self, bool certain)
{
    struct fork_domain *domain = &self->scheduler->forks;
    if (!domain_allows_theft(domain))
        return false;
    for (struct fork_queue *queue = registry_first(&domain->registry); queue;
         queue = registry_next(queue)) {
        if (try_rescue(self, queue, certain))
            return true;
    }
    for (int rank = 0; rank < domain->worker_count - 1; rank++) {
        if (try_rescue(self, neighbour_queue(self, rank), certain))
            return true;
    }
    return false;
}

bool scheduler_has_task_above(struct scheduler *scheduler, int priority)
{
    for (int higher = WEIR_HIGH; higher > priority; higher--) {
        if (!injector_is_empty(&scheduler->injectors[INJECTOR_NORMAL + higher]))
            return true;
    }
    for (int index = 0; priority < WEIR_NORMAL && index < scheduler->worker_count; index++) {
        struct worker *worker = &scheduler->workers[index];
        if (deque_size(&worker->tasks) > 0 || deque_size(&worker->intake) > 0)
            return true;
    }
    return false;
}

bool scheduler_has_work(struct scheduler *scheduler)
{
    return scheduler_has_task_above(scheduler, WEIR_LOW - 1) || domain_has_work(&scheduler->forks);
}

void scheduler_wake_for_work(struct scheduler *scheduler)
{
    if (idle_needs_waking(idle_observe(&scheduler->idle)) && scheduler_has_work(scheduler))
        idle_wake_one(&scheduler->idle);
}
