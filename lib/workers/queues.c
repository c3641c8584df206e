/* queues.c: see queues.h. */
#include "workers/queues.h"

#include "queue/urgency.h"
#include "workers/carry.h"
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
    struct work *work = spill_pop(&worker->spill, &worker->tasks);
    if (worker_has_tasks(worker))
        worker_announce_tasks(worker, scheduler);
    return work;
}

/* False if a slow thief is in the way. */
static COLD bool worker_spill_and_push(struct worker *worker, struct work *work,
                                       struct scheduler *scheduler)
{
    if (deque_size(&worker->tasks) <= DEQUE_SLOTS / 2)
        return false;
    spill_from(&worker->spill, &worker->tasks);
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

void scheduler_inject(struct scheduler *scheduler, struct work *work, enum injector_kind kind)
{
    if (work->wait_group && UNLIKELY(!atomic_get(&work->wait_group->has_injected, RELAXED)))
        atomic_set(&work->wait_group->has_injected, true, RELAXED);
    injector_push(&scheduler->injectors[kind], work);
    if (kind > INJECTOR_NORMAL)
        urgency_note(&scheduler->urgent, URGENT_TASKS);
    idle_announce(scheduler);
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
    /* Behind the submitted tasks the last would wait long, and so would all that wait for it. */
    if (!deque && !work && work_priority(surplus) == WEIR_NORMAL) {
        scheduler_inject(self->scheduler, surplus, INJECTOR_JOINED);
        return;
    }
    if (deque)
        atomic_set(&deque->surplus_end, atomic_get(&deque->bottom, RELAXED) + 1, RELAXED);
    scheduler_enqueue(self->scheduler, surplus);
}

/* What a position names: a cell, the list of an injector, a worker's spill, or none of them. */
struct queue_place {
    struct cell *cell;
    struct injector *overflow;
    struct worker *spiller;
};

/* A task that has ended may have a position in an earlier pool at the same address. */
static struct queue_place queues_locate(struct scheduler *scheduler, const struct work *work)
{
    uint32_t position = atomic_get(&work->position, RELAXED);
    unsigned number = position >> POSITION_INDEX_BITS, index = (uint16_t)position;
    if (number >= FIRST_DEQUE_NUMBER + 2 * (unsigned)scheduler->worker_count || number == 0)
        return (struct queue_place){0};
    if (number < FIRST_DEQUE_NUMBER) {
        struct injector *injector = &scheduler->injectors[number - FIRST_INJECTOR_NUMBER];
        return index == INDEX_OF_OVERFLOW
                   ? (struct queue_place){.overflow = injector}
                   : (struct queue_place){.cell = injector_cell(injector, index)};
    }
    struct worker *worker = &scheduler->workers[(number - FIRST_DEQUE_NUMBER) / 2];
    if (index == INDEX_OF_OVERFLOW)
        return (struct queue_place){.spiller = worker};
    struct deque *deque = number == worker->tasks.number ? &worker->tasks : &worker->intake;
    return (struct queue_place){.cell = deque_cell(deque, index)};
}

bool scheduler_has_queued(struct scheduler *scheduler, const struct work *work)
{
    struct queue_place place = queues_locate(scheduler, work);
    return place.overflow || place.spiller || (place.cell && cell_holds(place.cell, work));
}

bool scheduler_claim(struct scheduler *scheduler, struct work *work)
{
    struct queue_place place = queues_locate(scheduler, work);
    if (place.overflow)
        return injector_claim_overflow(place.overflow, work);
    if (place.spiller)
        return spill_claim(&place.spiller->spill, &place.spiller->tasks, work);
    return place.cell && cell_holds(place.cell, work) && cell_claim(place.cell, work);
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

static void sorting_visit_deque(struct sorting *sorting, struct deque *deque)
{
    int64_t bottom = atomic_get(&deque->bottom, RELAXED);
    for (int64_t index = atomic_get(&deque->top, RELAXED); index < bottom; index++)
        sorting_visit_cell(sorting, deque_cell(deque, index), INJECTOR_NORMAL);
}

static void sorting_visit_worker(struct sorting *sorting, struct worker *worker)
{
    lock_acquire(&worker->spill.lock);
    for (struct link *link = worker->spill.tasks.first, *next; link; link = next) {
        struct work *work = CONTAINER_OF(link, struct work, link);
        next = link->next;
        enum injector_kind wanted = sorting->sort(work, INJECTOR_NORMAL, sorting->arg);
        if (wanted != INJECTOR_NORMAL) {
            spill_remove(&worker->spill, &worker->tasks, work);
            list_append(&sorting->moved[wanted], link);
        }
    }
    sorting_visit_deque(sorting, &worker->tasks);
    lock_release(&worker->spill.lock);
    sorting_visit_deque(sorting, &worker->intake);
}

static void sorting_visit_injector(struct sorting *sorting, struct injector *injector,
                                   enum injector_kind kind)
{
    lock_acquire(&injector->lock);
    uint64_t tail = atomic_get(&injector->tail, RELAXED);
    for (uint64_t index = atomic_get(&injector->head, RELAXED); index != tail; index++)
        sorting_visit_cell(sorting, injector_cell(injector, index), kind);
    for (struct link *link = injector->overflow.first, *next; link; link = next) {
        struct work *work = CONTAINER_OF(link, struct work, link);
        next = link->next;
        enum injector_kind wanted = sorting->sort(work, kind, sorting->arg);
        if (wanted != kind) {
            injector_remove_overflow(injector, work);
            list_append(&sorting->moved[wanted], link);
        }
    }
    lock_release(&injector->lock);
}

void scheduler_sort_queued(struct scheduler *scheduler, work_sorter *sort, void *arg)
{
    struct sorting sorting = {.sort = sort, .arg = arg};
    /* A joiner may move a task to its injector meanwhile, and in this order none is seen twice. */
    for (int kind = INJECTOR_COUNT; kind-- > INJECTOR_JOINED;)
        sorting_visit_injector(&sorting, &scheduler->injectors[kind], kind);
    for (int index = 0; index < scheduler->worker_count; index++)
        sorting_visit_worker(&sorting, &scheduler->workers[index]);
    for (int kind = INJECTOR_JOINED; kind-- > 0;)
        sorting_visit_injector(&sorting, &scheduler->injectors[kind], kind);
    for (int kind = 0; kind < INJECTOR_COUNT; kind++) {
        for (struct link *link; (link = list_take(&sorting.moved[kind]));)
            scheduler_inject(scheduler, CONTAINER_OF(link, struct work, link), kind);
    }
}

struct work *scheduler_take_injected(struct scheduler *scheduler, enum injector_kind kind)
{
    struct injector *injector = &scheduler->injectors[kind];
    struct work *work;
    return !injector_is_empty(injector) && injector_take(injector, &work, 1) > 0 ? work : NULL;
}

bool scheduler_has_task_above(struct scheduler *scheduler, int priority)
{
    for (enum injector_kind kind = injector_above(priority); kind <= INJECTOR_CANCELLED; kind++) {
        if (!injector_is_empty(&scheduler->injectors[kind]))
            return true;
    }
    for (int index = 0; priority < WEIR_NORMAL && index < scheduler->worker_count; index++) {
        if (worker_has_tasks(&scheduler->workers[index]))
            return true;
    }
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
