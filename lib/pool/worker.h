/* worker.h: one of a pool's threads, and what it owns. */
#ifndef POOL_WORKER_H
#define POOL_WORKER_H

#include "base/deque.h"
#include "base/work.h"
#include "forkjoin/fork_queue.h"
#include "platform/os_thread.h"
#include "pool/permits.h"
#include "pool/stall.h"
#include "sleep/idle.h"
#include "wait/executor.h"

struct balance {
    int next_neighbour, widenings;
    uint64_t neighbour_started;
    weir_time abstaining_since, widened_at;
};

struct worker {
    struct deque tasks;  /* spawned here: it takes the newest, and thieves the oldest */
    struct deque intake; /* a batch from the injector: everyone takes the oldest */
    struct fork_queue fork_queue;
    struct counters counters;
    struct wait_counts waits;
    struct executor executor;
    OWN_CACHE_LINE struct sleeper sleeper;

    /* No other thread changes the rest. */
    OWN_CACHE_LINE weir_pool *pool;
    struct thread *thread;
    struct permit_cache *permit_cache;

    unsigned fairness_picks, fairness_steals, false_alarms;
    bool may_start, has_slot;
    int index, watch_ticks;

    struct balance balance;
    size_t last_batch_size;
    weir_time last_theft, theft_run_began;
    weir_time last_batch, last_fairness_steal, stackless_since, surplus_since;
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

/* Looks once, in order of preference. */
bool worker_find(struct worker *worker, struct find *find);
/* Spins, then sleeps, until it finds something. False: call worker_find again, unless stopping. */
bool worker_search(struct worker *worker, struct find *find);

bool worker_steal_fork(struct worker *worker, struct find *find);
bool worker_steal_task(struct worker *worker, struct find *find);
/* Forces private forks public. Returns whether there were any. */
bool worker_rescue(struct worker *worker, bool certain);
/* Whether an idle worker could find anything, its own fibers apart. */
bool work_is_visible(weir_pool *pool);

/* Whether the worker now has a concurrency slot, which it keeps until it turns to something else.
 */
bool worker_take_slot(struct worker *worker);
void worker_release_slot(struct worker *worker);

/* Whether it should leave new work to a neighbour with fewer suspended tasks. */
bool worker_abstains(struct worker *worker);

static inline struct worker *current_worker(void)
{
    struct executor *executor = current_executor();
    return executor ? CONTAINER_OF(executor, struct worker, executor) : NULL;
}

#endif
