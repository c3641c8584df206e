/* worker.h: one of a pool's threads, and what it owns. */
#ifndef POOL_WORKER_H
#define POOL_WORKER_H

#include "base/counters.h"
#include "base/deque.h"
#include "base/thread.h"
#include "base/work.h"
#include "forkjoin/fork_queue.h"
#include "platform/os_thread.h"
#include "pool/permits.h"
#include "sleep/idle.h"
#include "wait/descriptors.h"
#include "wait/fiber.h"
#include "wait/freeze.h"
#include "wait/wait_group.h"

/* Linked through `next`: one that timed out is still in its object's list. */
struct waiter_queue {
    struct waiter *first, *last;
};

struct balance {
    bool is_due; /* the last wait added to the load */
    int next_neighbour, widenings;
    uint64_t neighbour_started;
    weir_time abstaining_since, widened_at;
};

struct worker {
    struct deque tasks;  /* spawned here: it takes the newest, and thieves the oldest */
    struct deque intake; /* a batch from the injector: everyone takes the oldest */
    struct fork_queue fork_queue;
    struct counters counters;
    struct safepoint safepoint;
    OWN_CACHE_LINE struct sleeper sleeper;

    /* No other thread changes the rest. */
    OWN_CACHE_LINE weir_pool *pool;
    struct thread *thread;
    struct permit_cache *permit_cache;
    struct waiter_queue ready, yielded;
    struct wait_group_batch wait_group;
    unsigned picks_to_fairness, fairness_picks, fairness_steals, false_alarms;
    bool may_start, has_slot, yielded_is_next;
    int index, watch_ticks;
    struct fibers fibers;
    struct timers timers;
    struct descriptors descriptors;
    struct balance balance;
    struct scope *local_scope;                 /* see waiter_local_scope() */
    const void *last_scope, *last_scope_fiber; /* only compared */
    size_t last_batch_size;
    weir_time last_clock_check, last_theft, theft_run_began;
    weir_time last_batch, last_poll, last_fairness_steal, stackless_since, surplus_since;
    const uint16_t *steal_order;
    struct os_thread os_thread;
};

/* What a worker will do next. One member is set. */
struct find {
    struct waiter *ready;
    struct work *work;
    struct stolen_job stolen_job;
};

/* Prepares a zeroed worker. False if memory is short; worker_destroy is still due. */
bool worker_init(struct worker *worker, weir_pool *pool, int index);
void *worker_main(void *arg);
void worker_destroy(struct worker *worker);

/* Runs other things until the waiter has been resumed. */
void worker_suspend(struct worker *worker, struct waiter *waiter, weir_time deadline);

/* Looks once, in order of preference. */
bool worker_find(struct worker *worker, struct find *find);
/* A ready fiber, if worker_find would choose one. */
struct waiter *worker_find_fiber(struct worker *worker);
/* Spins, then sleeps, until it finds something. False: call worker_find again, unless stopping. */
bool worker_search(struct worker *worker, struct find *find);
/* Sleeps until woken, a timer or a descriptor, but no later than the deadline. */
void worker_park(struct worker *worker, weir_time deadline);

bool worker_steal_fork(struct worker *worker, struct find *find);
bool worker_steal_task(struct worker *worker, struct find *find);
/* Forces private forks public. Returns whether there were any. */
bool worker_rescue(struct worker *worker, bool certain);
/* Whether an idle worker could find anything, its own fibers apart. */
bool work_is_visible(weir_pool *pool);
bool forks_are_visible(weir_pool *pool);

/* Whether it should leave new work to a neighbour with fewer suspended tasks. */
bool worker_abstains(struct worker *worker);

static inline void waiter_queue_append(struct waiter_queue *queue, struct waiter *waiter)
{
    waiter->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = waiter;
    queue->last = waiter;
}

static inline struct waiter *waiter_queue_take(struct waiter_queue *queue)
{
    struct waiter *waiter = queue->first;
    if (waiter)
        queue->first = waiter->next;
    return waiter;
}

static inline void worker_make_ready(struct worker *worker, struct waiter *waiter)
{
    waiter_queue_append(&worker->ready, waiter);
}

#endif
