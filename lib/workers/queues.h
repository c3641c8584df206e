/* queues.h: a scheduler's queues of tasks: which one a task goes to, and how it is found again. */
#ifndef WORKERS_QUEUES_H
#define WORKERS_QUEUES_H

#include "workers/idle.h"

/* Positions number the injectors, and then the two deques of each worker. */
enum { FIRST_INJECTOR_NUMBER = 1, FIRST_DEQUE_NUMBER = FIRST_INJECTOR_NUMBER + INJECTOR_COUNT };

static inline unsigned queues_end(const struct scheduler *scheduler)
{
    return FIRST_DEQUE_NUMBER + 2 * (unsigned)scheduler->worker_count;
}

static inline struct deque *queues_at(struct scheduler *scheduler, unsigned number)
{
    if (number < FIRST_DEQUE_NUMBER)
        return &scheduler->injectors[number - FIRST_INJECTOR_NUMBER];
    struct worker *worker = &scheduler->workers[(number - FIRST_DEQUE_NUMBER) / 2];
    return (number - FIRST_DEQUE_NUMBER) % 2 ? &worker->intake : &worker->tasks;
}

/* Call after pushing on one of the worker's deques. */
void worker_announce_tasks(struct worker *worker, struct scheduler *scheduler);
COLD struct work *worker_pop_spilled(struct worker *worker, struct scheduler *scheduler);

/* For the thread that carries it: the newest task that was spawned there, or NULL. */
static inline struct work *worker_pop(struct worker *worker, struct scheduler *scheduler)
{
    struct work *work = deque_pop(&worker->tasks);
    return work || LIKELY(!deque_has_overflow(&worker->tasks))
               ? work
               : worker_pop_spilled(worker, scheduler);
}

/* The oldest task, if some have been spilled, or NULL. */
static inline struct work *worker_take_spilled(struct worker *worker)
{
    struct work *work;
    return overflow_take(&worker->tasks, &work, 1) > 0 ? work : NULL;
}

/* Tells its group's waiter to look beyond the injectors' rings. */
static inline void work_note_injected(const struct work *work)
{
    if (work->wait_group && !atomic_get(&work->wait_group->has_injected, RELAXED))
        atomic_set(&work->wait_group->has_injected, true, RELAXED);
}

/* Queues work by its priority: on the deque of the caller's worker, or else in an injector. */
void scheduler_enqueue(struct scheduler *scheduler, struct work *work);
void scheduler_inject(struct scheduler *scheduler, struct work *work, enum injector_kind kind);
/* Call after adding tasks to that injector in any other way. */
void scheduler_announce_injected(struct scheduler *scheduler, enum injector_kind kind);
/* For work of normal priority that a task's end has made ready, as the thread returns to its loop.
 * The thread keeps the last such work, and its next find_job either starts or queues that. */
void scheduler_enqueue_successor(struct pool_thread *self, struct work *work);

/* These two need work that cannot be freed meanwhile. The first is only an estimate. */
bool scheduler_has_queued(struct scheduler *scheduler, const struct work *work);
/* Takes the work out of its queue. False if it is in none, or on its way from one to another. */
bool scheduler_claim(struct scheduler *scheduler, struct work *work);

/* Asks `sort` where each piece of queued work belongs, given the kind of queue that it is in, and
 * moves it if that is another. A deque is of the normal kind. `sort` may be called under a lock. */
typedef enum injector_kind work_sorter(struct work *work, enum injector_kind kind, void *arg);
void scheduler_sort_queued(struct scheduler *scheduler, work_sorter *sort, void *arg);

/* Takes the next of the injector's depth order, or else its oldest task, or returns NULL. */
struct work *scheduler_take_injected(struct scheduler *scheduler, enum injector_kind kind);

/* The first injector whose tasks go before work of this priority, which may be below WEIR_LOW. */
static inline enum injector_kind injector_above(int priority)
{
    return priority < WEIR_LOW       ? INJECTOR_LOW
           : priority == WEIR_LOW    ? INJECTOR_NORMAL
           : priority == WEIR_NORMAL ? INJECTOR_HIGH
                                     : INJECTOR_CANCELLED;
}

/* Any thread may call the rest. */
bool scheduler_has_task_above(struct scheduler *scheduler, int priority);
/* The same, but urgent forks count too. */
bool scheduler_has_work_above(struct scheduler *scheduler, int priority);
/* Whether an idle worker could find anything. */
bool scheduler_has_work(struct scheduler *scheduler);
/* Call after making a worker idle, or active. */
void scheduler_wake_for_work(struct scheduler *scheduler);

#endif
