/* queues.c: see queues.h. */
#include "workers/queues.h"

#include "queue/urgency.h"
#include "workers/carry.h"
#include "workers/crowding.h"
#include "workers/forks.h"

void worker_announce_tasks(struct worker *worker, struct scheduler *scheduler)
{
    /* The fence in here also pairs with the one in worker_note_empty(). */
    unsigned word = idle_observe(scheduler);
    if (UNLIKELY(!atomic_get(&worker->may_have_tasks, RELAXED)))
        atomic_set(&worker->may_have_tasks, true, RELAXED);
    if (UNLIKELY(idle_needs_waking(word)))
        idle_wake_one(scheduler);
}

struct work *worker_pop_spilled(struct worker *worker, struct scheduler *scheduler)
{
    struct work *work = overflow_pop(&worker->tasks);
    if (worker_has_tasks(worker))
        worker_announce_tasks(worker, scheduler);
    return work;
}

/* False if a slow thief is in the way. */
static COLD bool worker_spill_and_push(struct worker *worker, struct work *work,
                                       struct scheduler *scheduler)
{
    if (deque_size(&worker->tasks) <= DEQUE_CELLS / 2)
        return false;
    overflow_spill(&worker->tasks);
    worker_announce_tasks(worker, scheduler);
    return deque_push(&worker->tasks, work);
}

/* Returns the worker on whose deque it is, or NULL. */
static ALWAYS_INLINE struct worker *queues_push_own(struct pool_thread *self, struct work *work)
{
    safepoint_hold(&self->executor.safepoint);
    if (UNLIKELY(!self->worker))
        carry_find_deque(self);
    struct worker *worker = self->worker;
    if (worker && UNLIKELY(!deque_push(&worker->tasks, work)) &&
        !worker_spill_and_push(worker, work, self->scheduler))
        worker = NULL;
    safepoint_let_go(&self->executor.safepoint);
    return worker;
}

void scheduler_announce_injected(struct scheduler *scheduler, enum injector_kind kind)
{
    if (kind > INJECTOR_NORMAL)
        urgency_note(&scheduler->urgent, URGENT_TASKS);
    idle_announce(scheduler);
}

void scheduler_inject(struct scheduler *scheduler, struct work *work, enum injector_kind kind)
{
    if (work->depth > 0 && kind <= INJECTOR_HIGH && scheduler_is_crowded(scheduler)) {
        if (kind != INJECTOR_JOINED && crowding_is_dire(scheduler))
            kind = INJECTOR_NORMAL;
        crowding_push(&scheduler->injectors[kind], work);
    } else if (kind != INJECTOR_NORMAL && current_pool_thread()) {
        work_note_injected(work);
        injector_push_nested(&scheduler->injectors[kind], work);
    } else {
        /* Every searcher looks for normal tasks, and only the ring spares them the lock. */
        injector_push(&scheduler->injectors[kind], work);
    }
    scheduler_announce_injected(scheduler, kind);
}

void scheduler_enqueue(struct scheduler *scheduler, struct work *work)
{
    weir_priority priority = work_priority(work);
    struct pool_thread *self = priority == WEIR_NORMAL ? scheduler_current_thread(scheduler) : NULL;
    struct worker *worker = self ? queues_push_own(self, work) : NULL;
    if (worker)
        worker_announce_tasks(worker, scheduler);
    else
        scheduler_inject(scheduler, work, injector_above((int)priority - 1));
}

void scheduler_enqueue_successor(struct pool_thread *self, struct work *work)
{
    struct work *surplus = self->successor;
    self->successor = work;
    if (!surplus)
        return;
    /* It is not at its safepoint, so its worker cannot be taken meanwhile. */
    struct deque *deque = self->worker ? &self->worker->tasks : NULL;
    /* A thread with no worker must give up even the successor that it kept. That goes ahead of the
     * submitted tasks, or a chain would wait behind them at every step. */
    if (!deque && !work && work_priority(surplus) == WEIR_NORMAL) {
        scheduler_inject(self->scheduler, surplus, INJECTOR_JOINED);
        return;
    }
    if (deque)
        atomic_set(&deque->surplus_end, atomic_get(&deque->bottom, RELAXED) + 1, RELAXED);
    scheduler_enqueue(self->scheduler, surplus);
}

/* The queue that the work was last put in, or NULL. Sets *cell, to NULL if that was not in its
 * ring. A task that has ended may have a position in an earlier pool at the same address. */
static struct deque *queues_locate(struct scheduler *scheduler, const struct work *work,
                                   struct cell **cell)
{
    uint32_t position = atomic_get(&work->position, RELAXED);
    unsigned number = position >> POSITION_INDEX_BITS, index = (uint16_t)position;
    if (number == 0 || number >= queues_end(scheduler))
        return NULL;
    struct deque *deque = queues_at(scheduler, number);
    *cell = index >= INDEX_OF_DEPTH_ORDER ? NULL : deque_cell(deque, index);
    return deque;
}

bool scheduler_has_queued(struct scheduler *scheduler, const struct work *work)
{
    struct cell *cell;
    return queues_locate(scheduler, work, &cell) && (!cell || cell_holds(cell, work));
}

bool scheduler_claim(struct scheduler *scheduler, struct work *work)
{
    struct cell *cell;
    struct deque *deque = queues_locate(scheduler, work, &cell);
    return deque &&
           (cell ? cell_holds(cell, work) && cell_claim(cell, work) : overflow_claim(deque, work));
}

struct sorting {
    work_sorter *sort;
    void *arg;
    struct list moved[INJECTOR_COUNT];
};

static void sorting_visit_cell(struct sorting *sorting, struct cell *cell, enum injector_kind kind)
{
    struct work *work = cell_borrow(cell);
    if (!work)
        return;
    enum injector_kind wanted = sorting->sort(work, kind, sorting->arg);
    if (wanted != kind)
        cell_keep(cell, work);
    if (wanted != kind || !cell_give_back(cell, work))
        list_append(&sorting->moved[wanted], &work->link);
}

static void sorting_visit_ring(struct sorting *sorting, struct deque *deque,
                               enum injector_kind kind)
{
    int64_t bottom = atomic_get(&deque->bottom, RELAXED);
    for (int64_t index = atomic_get(&deque->top, RELAXED); index < bottom; index++)
        sorting_visit_cell(sorting, deque_cell(deque, index), kind);
}

/* From the oldest task to the newest. */
static void sorting_visit(struct sorting *sorting, struct deque *deque)
{
    bool is_injector = deque->number < FIRST_DEQUE_NUMBER;
    enum injector_kind kind = is_injector ? deque->number - FIRST_INJECTOR_NUMBER : INJECTOR_NORMAL;
    lock_acquire(&deque->lock);
    if (is_injector)
        sorting_visit_ring(sorting, deque, kind);
    for (struct work *work = overflow_next(deque, NULL), *next; work; work = next) {
        next = overflow_next(deque, work);
        enum injector_kind wanted = sorting->sort(work, kind, sorting->arg);
        if (wanted != kind) {
            overflow_remove(deque, work);
            list_append(&sorting->moved[wanted], &work->link);
        }
    }
    if (!is_injector)
        sorting_visit_ring(sorting, deque, kind);
    lock_release(&deque->lock);
}

void scheduler_sort_queued(struct scheduler *scheduler, work_sorter *sort, void *arg)
{
    struct sorting sorting = {.sort = sort, .arg = arg};
    /* A joiner may move a task to its injector meanwhile, and in this order none is seen twice. */
    for (int kind = INJECTOR_COUNT; kind-- > INJECTOR_JOINED;)
        sorting_visit(&sorting, &scheduler->injectors[kind]);
    for (unsigned number = FIRST_DEQUE_NUMBER; number < queues_end(scheduler); number++)
        sorting_visit(&sorting, queues_at(scheduler, number));
    for (int kind = INJECTOR_JOINED; kind-- > 0;)
        sorting_visit(&sorting, &scheduler->injectors[kind]);
    for (int kind = 0; kind < INJECTOR_COUNT; kind++) {
        for (struct work *work; (work = work_of_link(list_take(&sorting.moved[kind])));)
            scheduler_inject(scheduler, work, kind);
    }
}

struct work *scheduler_take_injected(struct scheduler *scheduler, enum injector_kind kind)
{
    struct deque *injector = &scheduler->injectors[kind];
    if (deque_is_empty(injector))
        return NULL;
    struct work *work = deque_has_ordered(injector) ? crowding_take(scheduler, kind) : NULL;
    return work || injector_take(injector, &work, 1) > 0 ? work : NULL;
}

bool scheduler_has_task_above(struct scheduler *scheduler, int priority)
{
    for (enum injector_kind kind = injector_above(priority); kind <= INJECTOR_CANCELLED; kind++) {
        if (!deque_is_empty(&scheduler->injectors[kind]))
            return true;
    }
    if (priority >= WEIR_NORMAL)
        return false;
    /* Work spreads from a worker to its neighbours, so the caller's own come first. */
    struct pool_thread *self = scheduler_current_thread(scheduler);
    int first = self ? self->last_worker : 0, index = first;
    do {
        if (worker_has_tasks(&scheduler->workers[index]))
            return true;
        index = index + 1 < scheduler->worker_count ? index + 1 : 0;
    } while (index != first);
    return false;
}

bool scheduler_has_work_above(struct scheduler *scheduler, int priority)
{
    return scheduler_has_task_above(scheduler, priority) ||
           (priority < WEIR_HIGH && (atomic_get(&scheduler->urgent, RELAXED) & URGENT_FORKS));
}

bool scheduler_has_work(struct scheduler *scheduler)
{
    return scheduler_has_task_above(scheduler, WEIR_LOW - 1) || forks_need_worker(scheduler);
}

void scheduler_wake_for_work(struct scheduler *scheduler)
{
    if (idle_needs_waking(idle_observe(scheduler)) && scheduler_has_work(scheduler))
        idle_wake_one(scheduler);
}
