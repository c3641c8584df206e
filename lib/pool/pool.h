/* pool.h: a pool, and how code finds it and tells it of work. */
#ifndef POOL_POOL_H
#define POOL_POOL_H

#include "hardware/placement.h"
#include "pool/blocking.h"
#include "pool/permits.h"
#include "wait/waiter.h"
#include "workers/carry.h"
#include "workers/mail.h"
#include "workers/queues.h"

typedef weir_time triage_reviewer(weir_pool *pool);

/* See task/triage.h. */
struct triage {
    ATOMIC(triage_reviewer *) review; /* NULL until the pool has tasks */
    ATOMIC(weir_time) due;
    ATOMIC(bool) may_have_unqueued;

    /* The monitor's own. */
    OWN_CACHE_LINE unsigned cancels;
    bool has_cancellation;
    weir_time planned, rested;
};

struct weir_pool {
    /* These do not change once the pool runs. */
    uint16_t generation;
    struct call call;          /* what its own tasks are inside */
    weir_pool_options options; /* with the defaults filled in, and a copy of the name */
    sigset_t creator_signals;

    struct scheduler scheduler;
    struct permits permits;
    OWN_CACHE_LINE ATOMIC(size_t) callers; /* from outside, but for external threads */
    ATOMIC(size_t) blocked_callers;
    OWN_CACHE_LINE struct blocking blocking;
    OWN_CACHE_LINE ATOMIC(size_t) throttles; /* see overdraft.h */
    OWN_CACHE_LINE ATOMIC(bool) has_throttles_to_wake;
    struct triage triage;
    struct lock outside_waits_lock;
    struct list outside_waits; /* see pending/node.h */
};

/* `of_default` is NULL, or points at the default pool's placement, and is cleared if that is taken.
 */
int pool_create(weir_pool **pool, const weir_pool_options *options, struct placement **of_default);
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

/* The calling thread, if it is one of this pool's. */
static inline struct pool_thread *pool_current_thread(const weir_pool *pool)
{
    return scheduler_current_thread(&pool->scheduler);
}

static inline weir_pool *pool_of_thread(const struct pool_thread *thread)
{
    return CONTAINER_OF(thread->scheduler, weir_pool, scheduler);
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

/* For a caller that only knows that one of the pool's threads has yet to end. False once the pool's
 * destruction has begun, which may have passed the point where it waits. */
static inline bool pool_call_try_begin(weir_pool *pool)
{
    pool_call_begin(pool);
    if (LIKELY(!atomic_get(&pool->permits.is_closing, SEQ_CST)))
        return true;
    pool_call_end(pool);
    return false;
}

/* The same as the first two for a spawn, without a shared write where the thread can hold just one
 * at a time. The permit that it takes next carries the mark to whoever finds the pool empty. */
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

static inline void work_enqueue(weir_pool *pool, struct work *work)
{
    scheduler_enqueue(&pool->scheduler, work);
}

static inline void work_discard(weir_pool *pool, struct work *work)
{
    scheduler_inject(&pool->scheduler, work, INJECTOR_CANCELLED);
}

#endif
