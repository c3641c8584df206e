/* steal.c: looks through other workers' and guests' work, nearest first. */
#include "scheduler/fork.h"
#include "scheduler/guest.h"
#include "scheduler/seats.h"

#define LONE_TASK_PATIENCE WEIR_US(2)

static struct worker *worker_neighbour(struct worker *worker, int rank)
{
    return &worker->pool->workers[worker->steal_order[rank]];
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
static bool try_shelf(struct worker *worker, struct shelf *shelf, struct find *find)
{
    return shelf_has_loot(shelf) && (shelf == &worker->shelf || worker_take_seat(worker)) &&
           worker_count_steal(worker, shelf_steal(shelf, NULL, 0, &find->loot));
}

bool worker_steal_fork(struct worker *worker, struct find *find)
{
    weir_pool *pool = worker->pool;
    /* A fork cannot be refused, so it needs a stack to spare. */
    if (!worker->fibers.spares || !pool_allows_theft(pool))
        return false;
    if (try_shelf(worker, &worker->shelf, find))
        return true;
    for (struct guest *guest = first_guest(pool); guest; guest = next_guest(guest)) {
        if (try_shelf(worker, &guest->shelf, find))
            return true;
    }
    for (int rank = 0; rank < pool->worker_count - 1; rank++) {
        if (try_shelf(worker, &worker_neighbour(worker, rank)->shelf, find))
            return true;
    }
    return false;
}

static bool worker_is_choosing(struct worker *worker)
{
    return !atomic_get(&worker->door.is_open, RELAXED);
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

static bool try_rescue(struct worker *worker, struct shelf *shelf, bool certain)
{
    return (shelf_state(shelf) & SHELF_REQUESTED) && worker_take_seat(worker) &&
           shelf_rescue(shelf, certain);
}

bool worker_rescue(struct worker *worker, bool certain)
{
    weir_pool *pool = worker->pool;
    if (!pool_allows_theft(pool))
        return false;
    for (struct guest *guest = first_guest(pool); guest; guest = next_guest(guest)) {
        if (try_rescue(worker, &guest->shelf, certain))
            return true;
    }
    for (int rank = 0; rank < pool->worker_count - 1; rank++) {
        if (try_rescue(worker, &worker_neighbour(worker, rank)->shelf, certain))
            return true;
    }
    return false;
}

/* An offer that is not yet ripe can be left to the watcher, if there is one. */
static bool shelf_is_visible(struct shelf *shelf, bool is_watched)
{
    unsigned state = shelf_state(shelf);
    return (state & SHELF_REQUESTED) ||
           ((state & SHELF_STOCKED) && (!is_watched || shelf_has_loot(shelf)));
}

bool forks_are_visible(weir_pool *pool)
{
    bool is_watched = atomic_get(&pool->idle.word, RELAXED) & IDLE_WATCHING;
    if (!pool_allows_theft(pool))
        return false;
    for (struct guest *guest = first_guest(pool); guest; guest = next_guest(guest)) {
        if (shelf_is_visible(&guest->shelf, is_watched))
            return true;
    }
    for (int index = 0; index < pool->worker_count; index++) {
        if (shelf_is_visible(&pool->workers[index].shelf, is_watched))
            return true;
    }
    return false;
}

bool work_is_visible(weir_pool *pool)
{
    for (int priority = 0; priority < INBOX_COUNT; priority++) {
        if (!inbox_is_empty(&pool->inboxes[priority]))
            return true;
    }
    for (int index = 0; index < pool->worker_count; index++) {
        struct worker *worker = &pool->workers[index];
        if (deque_size(&worker->tasks) > 0 || deque_size(&worker->intake) > 0)
            return true;
    }
    return forks_are_visible(pool) && seat_is_free(pool);
}
