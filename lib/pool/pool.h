/* pool.h: a pool, and how code finds it and tells it of work. */
#ifndef POOL_POOL_H
#define POOL_POOL_H

#include "base/injector.h"
#include "forkjoin/domain.h"
#include "hardware/placement.h"
#include "pool/blocking.h"
#include "pool/worker.h"
#include "wait/waiter.h"

enum { INJECTOR_LOW, INJECTOR_NORMAL, INJECTOR_HIGH, INJECTOR_COUNT };

struct weir_pool {
    /* Seldom or never written once the pool runs. */
    struct worker *workers;
    int worker_count, cpus;
    unsigned most_spinners; /* 0 on one CPU, where spinning only delays what it waits for */
    uint16_t generation;
    ATOMIC(bool) is_stopping;
    struct placement *placement;
    struct call call;          /* what its own tasks are inside */
    weir_pool_options options; /* with the defaults filled in, and a copy of the name */
    sigset_t creator_signals;

    struct injector injectors[INJECTOR_COUNT];
    struct permits permits;
    struct idle idle;
    struct fork_domain forks;
    OWN_CACHE_LINE
    ATOMIC(size_t) callers; /* calls in progress from outside, external threads apart */
    ATOMIC(size_t) blocked_callers;
    OWN_CACHE_LINE struct blocking blocking;
    OWN_CACHE_LINE struct stall_detector stall_detector;
    struct lock outside_waits_lock;
    struct list outside_waits; /* see task/node.h */
    struct lock freeze_lock;
};

/* The default pool has nobody to refuse a wrong setting to, so it warns and does without. */
int pool_create(weir_pool **pool, const weir_pool_options *options, bool is_default);
int pool_get_default(weir_pool **pool);
/* Call before making anything that a fork's child could inherit. */
int process_prepare(void);

/* Replaces NULL with the pool that it means. Returns 0, or why the pool cannot be used. */
static inline int pool_resolve(weir_pool **pool)
{
    if (!*pool)
        *pool = context_read()->pool;
    if (!*pool)
        return pool_get_default(pool);
    return LIKELY((*pool)->generation == process_generation) ? 0 : -ESTALE;
}

/* The calling thread's worker, if it is one of this pool's. */
static inline struct worker *pool_current_worker(const weir_pool *pool)
{
    struct worker *worker = current_worker();
    return worker && worker->pool == pool ? worker : NULL;
}

/* Gives the calling thread the signal mask of the pool's threads. */
static inline void pool_apply_signal_mask(const weir_pool *pool)
{
    sigset_t mask = pool->creator_signals;
    if (pool->options.block_signals)
        signals_add_asynchronous(&mask);
    os_thread_set_signal_mask(&mask);
}

/* Between these two, the pool's destruction waits. */
static inline void pool_call_begin(weir_pool *pool)
{
    (void)atomic_add(&pool->callers, 1, SEQ_CST);
}

static inline void pool_call_end(weir_pool *pool)
{
    /* Release: pairs with pool_is_drained(). */
    (void)atomic_sub(&pool->callers, 1, RELEASE);
}

/* The same for a spawn, without a shared write where the thread can hold just one at a time.
 * The permit that it takes next carries the mark to whoever finds the pool empty. */
static inline struct thread *pool_spawn_begin(weir_pool *pool)
{
    struct thread *thread = current_thread;
    if (UNLIKELY(!thread || thread->executor)) {
        pool_call_begin(pool);
        return NULL;
    }
    atomic_set(&thread->spawns_into, pool, RELAXED);
    return thread;
}

static inline void pool_spawn_end(weir_pool *pool, struct thread *marked)
{
    /* Release: pairs with threads_spawn_into(). */
    if (LIKELY(marked))
        atomic_set(&marked->spawns_into, NULL, RELEASE);
    else
        pool_call_end(pool);
}

/* Call after making a task visible. */
static inline void pool_announce(weir_pool *pool)
{
    idle_announce(&pool->idle);
}

static inline bool worker_may_spin(const struct worker *worker)
{
    return worker->pool->most_spinners > 0 && !worker->sleeper.shares_cpu;
}

#endif
