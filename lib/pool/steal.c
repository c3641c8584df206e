/* steal.c: looks through other workers' and external threads' work, nearest first. */
#include "pool/pool.h"

#define LONE_TASK_PATIENCE WEIR_US(2)

static struct worker *worker_neighbour(struct worker *worker, int rank)
{
    return &worker->pool->workers[worker->steal_order[rank]];
}

void worker_release_slot(struct worker *worker)
{
    if (UNLIKELY(worker->has_slot)) {
        worker->executor.must_visit_loop = worker->has_slot = false;
        domain_release_slot(&worker->pool->forks);
    }
}

bool worker_take_slot(struct worker *worker)
{
    struct concurrency_slots *slots = &worker->pool->forks.slots;
    if (!worker->has_slot)
        worker->executor.must_visit_loop = worker->has_slot = concurrency_slot_try_take(slots);
    else if (concurrency_slots_are_overdrawn(slots))
        worker_release_slot(worker);
    return worker->has_slot;
}

static bool worker_count_steal(struct worker *worker, bool won)
{
    if (won)
        counters_note_steal(&worker->counters);
    else
        counter_add(&worker->counters.failed_steals, 1);
    return won;
}

/* A suspended task's own worker may always run its forks, since that adds no thread. */
static bool try_fork_queue(struct worker *worker, struct fork_queue *fork_queue, struct find *find)
{
    return fork_queue_has_job(fork_queue) &&
           (fork_queue == &worker->fork_queue || worker_take_slot(worker)) &&
           worker_count_steal(worker, fork_queue_steal(fork_queue, NULL, 0, &find->stolen_job));
}

bool worker_steal_fork(struct worker *worker, struct find *find)
{
    weir_pool *pool = worker->pool;
    /* A fork cannot be refused, so it needs a stack to spare. */
    if (!worker->executor.fibers.spares || !domain_allows_theft(&pool->forks))
        return false;
    if (try_fork_queue(worker, &worker->fork_queue, find))
        return true;
    for (struct fork_queue *queue = registry_first(&pool->forks.registry); queue;
         queue = registry_next(queue)) {
        if (try_fork_queue(worker, queue, find))
            return true;
    }
    for (int rank = 0; rank < pool->worker_count - 1; rank++) {
        if (try_fork_queue(worker, &worker_neighbour(worker, rank)->fork_queue, find))
            return true;
    }
    return false;
}

static bool worker_is_choosing(struct worker *worker)
{
    return !atomic_get(&worker->executor.safepoint.is_entered, RELAXED);
}

/* An owner that spawns one task and then waits will run it at once, and more cheaply. */
static bool worker_is_worth_robbing(struct worker *victim)
{
    int64_t size = deque_size(&victim->tasks);
    if (size != 1)
        return size > 1;
    int64_t top = atomic_get(&victim->tasks.top, RELAXED);
    bool was_choosing = worker_is_choosing(victim);
    spin_out(clock_rough(), LONE_TASK_PATIENCE);
    return atomic_get(&victim->tasks.top, RELAXED) == top && !was_choosing &&
           !worker_is_choosing(victim);
}

static bool try_deque(struct worker *worker, struct deque *deque, struct find *find)
{
    return worker_count_steal(worker, (find->work = deque_steal(deque)) != NULL);
}

bool worker_steal_task(struct worker *worker, struct find *find)
{
    for (int rank = 0; rank < worker->pool->worker_count - 1; rank++) {
        struct worker *victim = worker_neighbour(worker, rank);
        if ((worker_is_worth_robbing(victim) && try_deque(worker, &victim->tasks, find)) ||
            (deque_size(&victim->intake) > 0 && try_deque(worker, &victim->intake, find)))
            return true;
    }
    return false;
}

static bool try_rescue(struct worker *worker, struct fork_queue *fork_queue, bool certain)
{
    return (fork_queue_state(fork_queue) & FORK_QUEUE_REQUESTED) && worker_take_slot(worker) &&
           fork_queue_rescue(fork_queue, certain);
}

bool worker_rescue(struct worker *worker, bool certain)
{
    weir_pool *pool = worker->pool;
    if (!domain_allows_theft(&pool->forks))
        return false;
    for (struct fork_queue *queue = registry_first(&pool->forks.registry); queue;
         queue = registry_next(queue)) {
        if (try_rescue(worker, queue, certain))
            return true;
    }
    for (int rank = 0; rank < pool->worker_count - 1; rank++) {
        if (try_rescue(worker, &worker_neighbour(worker, rank)->fork_queue, certain))
            return true;
    }
    return false;
}

bool work_is_visible(weir_pool *pool)
{
    for (int priority = 0; priority < INJECTOR_COUNT; priority++) {
        if (!injector_is_empty(&pool->injectors[priority]))
            return true;
    }
    for (int index = 0; index < pool->worker_count; index++) {
        struct worker *worker = &pool->workers[index];
        if (deque_size(&worker->tasks) > 0 || deque_size(&worker->intake) > 0)
            return true;
    }
    return domain_has_visible_fork(&pool->forks) && concurrency_slot_is_free(&pool->forks.slots);
}
