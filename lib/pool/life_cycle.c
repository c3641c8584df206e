/* life_cycle.c: makes and destroys pools. */

#include "base/trace.h"
#include "platform/barrier.h"
#include "platform/memory.h"
#include "pool/credit.h"
#include "pool/entry.h"

enum {
    DEFAULT_CAPACITY = 16384,
    DEFAULT_STACK_SIZE = 8 << 20,
    DEFAULT_BLOCKING_THREADS = 512,
    LEAST_STACK_SIZE = 16 << 10,
    /* The injectors' rings, behind which a list takes the rest. */
    NORMAL_INJECTOR_SLOTS = 16384,
    OTHER_INJECTOR_SLOTS = 256
};

#define DRAIN_FIRST_NAP WEIR_US(20)
#define DRAIN_LONGEST_NAP WEIR_MS(4)

static bool options_are_valid(const weir_pool_options *options)
{
    return options->capacity <= WEIR_MAX_CAPACITY && options->stack_size <= WEIR_MAX_STACK_SIZE &&
           options->blocking_threads >= 0;
}

static void options_fill_defaults(weir_pool_options *options)
{
    if (!options->capacity)
        options->capacity = DEFAULT_CAPACITY;
    if (!options->stack_size)
        options->stack_size = DEFAULT_STACK_SIZE;
    options->stack_size = MAXIMUM(options->stack_size, (size_t)LEAST_STACK_SIZE);
    if (!options->blocking_threads)
        options->blocking_threads = DEFAULT_BLOCKING_THREADS;
    options->name = strdup(options->name ? options->name : "weir");
}

static void activity_end(struct activity *activity)
{
    credit_end(activity_credit(activity), NULL);
}

static void pool_free(weir_pool *pool)
{
    for (int index = 0; pool->workers && index < pool->worker_count; index++)
        worker_destroy(&pool->workers[index]);
    for (int priority = 0; priority < INJECTOR_COUNT; priority++)
        injector_destroy(&pool->injectors[priority]);
    externals_destroy(&pool->forks.externals, activity_end);
    free(pool->forks.worker_queues);
    placement_destroy(pool->placement);
    free(pool->workers);
    free(pool->permits.permit_caches);
    free((void *)pool->options.name);
    free(pool);
}

static bool pool_allocate(weir_pool *pool)
{
    size_t count = (size_t)pool->worker_count;
    pool->workers = allocate_lines(count * sizeof *pool->workers);
    pool->permits.permit_caches = allocate_lines((count + 1) * sizeof *pool->permits.permit_caches);
    pool->permits.permit_cache_count = count + 1;
    pool->forks.worker_queues = calloc(count, sizeof(ATOMIC(struct fork_queue *)));
    bool has_all = pool->options.name && pool->forks.worker_queues && pool->workers &&
                   pool->permits.permit_caches;
    for (int priority = 0; has_all && priority < INJECTOR_COUNT; priority++)
        has_all = injector_init(&pool->injectors[priority], priority == INJECTOR_NORMAL
                                                                ? NORMAL_INJECTOR_SLOTS
                                                                : OTHER_INJECTOR_SLOTS);
    for (int index = 0; has_all && index < pool->worker_count; index++)
        has_all = worker_init(&pool->workers[index], pool, index);
    return has_all;
}

static void pool_configure_forks(weir_pool *pool)
{
    static ATOMIC(uint64_t) pools_made;
    struct fork_domain *domain = &pool->forks;
    domain->pool = pool;
    domain->identity = atomic_add(&pools_made, 1, RELAXED) + 1;
    domain->idle = &pool->idle;
    domain->wait_hook = &pool_wait_hook;
    domain->most_suspended_thefts = pool->options.capacity;
    domain->may_spin = pool->most_spinners > 0;
    domain->worker_count = pool->worker_count;
    atomic_set(&domain->slots.free, pool->worker_count, RELAXED);
}

static void pool_configure(weir_pool *pool)
{
    int cpus = pool->cpus = placement_cpus(pool->placement);
    pool->worker_count = placement_workers(pool->placement);
    int running = MINIMUM(pool->worker_count, cpus);
    pool->most_spinners = cpus == 1 ? 0 : (unsigned)MAXIMUM(running / 2, 1);
    pool->generation = process_generation;
    pool->idle.placement = pool->placement;
    pool->call.pool = pool;
    pool->permits.capacity = pool->options.capacity;
    pool->blocking.most_threads = pool->options.blocking_threads;
    pool_configure_forks(pool);
    /* Such a worker's mask is weir's doing, not the program's. */
    struct worker *creator = current_worker();
    if (creator && creator->pool->options.block_signals)
        pool->creator_signals = creator->pool->creator_signals;
    else
        os_thread_get_signal_mask(&pool->creator_signals);
}

static void pool_stop(weir_pool *pool, int started)
{
    /* Release: pairs with worker_loop(). */
    atomic_set(&pool->is_stopping, true, SEQ_CST);
    for (int index = 0; index < started; index++)
        thread_unpark(pool->workers[index].thread);
    for (int index = 0; index < started; index++)
        os_thread_join(&pool->workers[index].os_thread);
    blocking_close(&pool->blocking);
}

static bool pool_is_drained(weir_pool *pool)
{
    /* Callers first: each leaves its tasks behind. Acquire: pairs with pool_call_end(). */
    if (atomic_get(&pool->callers, SEQ_CST) > 0 || !externals_are_idle(&pool->forks.externals))
        return false;
    lock_acquire(&pool->permits.lock);
    bool is_empty = permits_held(&pool->permits) == 0;
    lock_release(&pool->permits.lock);
    return is_empty && !threads_spawn_into(pool) && atomic_get(&pool->callers, SEQ_CST) == 0;
}

/* Polling here spares every task and call a check for a waiting destroyer. */
static void pool_drain(weir_pool *pool)
{
    struct waiter *served = NULL;
    lock_acquire(&pool->permits.lock);
    permits_close(&pool->permits, &served);
    lock_release(&pool->permits.lock);
    waiters_resume(served);
    for (weir_time nap = DRAIN_FIRST_NAP; !pool_is_drained(pool);
         nap = MINIMUM(2 * nap, DRAIN_LONGEST_NAP)) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_SLEEP, pool);
        (void)waiter_park(&waiter, deadline_after(nap));
    }
}

static int pool_start(weir_pool *pool)
{
    barrier_prepare();
    trace_prepare();
    for (int index = 0; index < pool->worker_count; index++) {
        struct worker *worker = &pool->workers[index];
        int status =
            os_thread_start(&worker->os_thread, pool->options.stack_size, worker_main, worker);
        if (status) {
            /* An on_start may have spawned. */
            pool_drain(pool);
            pool_stop(pool, index);
            return status;
        }
    }
    return 0;
}

int pool_create(weir_pool **pool, const weir_pool_options *options, bool is_default)
{
    static const weir_pool_options defaults;
    if (!pool)
        return -EINVAL;
    *pool = NULL;
    options = options ? options : &defaults;
    int status = options_are_valid(options) ? process_prepare() : -EINVAL;
    if (status)
        return status;
    weir_pool *made = allocate_lines(sizeof *made);
    if (!made)
        return -ENOMEM;
    made->options = *options;
    options_fill_defaults(&made->options);
    status = is_default ? placement_create_default(&made->placement)
                        : placement_create(&made->placement, options->workers, options->pinning);
    if (status == 0) {
        pool_configure(made);
        status = pool_allocate(made) ? pool_start(made) : -ENOMEM;
    }
    if (status)
        pool_free(made);
    else
        *pool = made;
    return status;
}

int weir_pool_create(weir_pool **pool, const weir_pool_options *options)
{
    return pool_create(pool, options, false);
}

int weir_pool_destroy(weir_pool *pool)
{
    const struct context *context = context_read();
    if (!pool)
        return context->pool ? -EDEADLK : -EINVAL;
    if (pool->generation != process_generation)
        return -ESTALE;
    if (context_is_inside(context, pool))
        return -EDEADLK;
    pool_drain(pool);
    pool_stop(pool, pool->worker_count);
    pool_free(pool);
    return 0;
}

int weir_pool_workers(weir_pool *pool)
{
    int status = pool_resolve(&pool);
    return status ? status : pool->worker_count;
}
