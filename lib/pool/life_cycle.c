/* life_cycle.c: makes and destroys pools. */

#include "base/room.h"
#include "monitor/monitor.h"
#include "platform/memory.h"
#include "pool/entry.h"
#include "pool/overdraft.h"
#include "pool/scheduler_setup.h"

static bool options_are_valid(const weir_pool_options *options)
{
    return options->capacity <= WEIR_MAX_CAPACITY && options->stack_size <= WEIR_MAX_STACK_SIZE &&
           options->blocking_threads >= 0 && options->spare_threads >= WEIR_NONE &&
           options->overdraft >= 0 && ROOM_IS_ZERO(options);
}

static void options_fill_defaults(weir_pool_options *options)
{
    if (!options->capacity)
        options->capacity = DEFAULT_CAPACITY;
    if (!options->overdraft)
        options->overdraft =
            MINIMUM(MAXIMUM((int)(options->capacity / MOST_OVERDRAFTS), LEAST_DEFAULT_OVERDRAFT),
                    MOST_DEFAULT_OVERDRAFT);
    if (!options->stack_size)
        options->stack_size = DEFAULT_STACK_SIZE;
    options->stack_size = MAXIMUM(options->stack_size, (size_t)LEAST_STACK_SIZE);
    if (!options->blocking_threads)
        options->blocking_threads = DEFAULT_BLOCKING_THREADS;
    options->name = strdup(options->name ? options->name : "weir");
}

/* Ends the batching of wakes, which could otherwise leave a worker idle. */
static void pool_on_idle(struct scheduler *scheduler)
{
    weir_pool *pool = CONTAINER_OF(scheduler, weir_pool, scheduler);
    permits_serve_waiters(&pool->permits);
    if (UNLIKELY(atomic_get(&pool->has_throttles_to_wake, RELAXED)))
        overdrafts_wake(pool, false);
}

static weir_time pool_on_look(struct scheduler *scheduler)
{
    weir_pool *pool = CONTAINER_OF(scheduler, weir_pool, scheduler);
    permits_serve_waiters(&pool->permits);
    weir_time valve_due = overdrafts_review(pool);
    triage_reviewer *review = atomic_get(&pool->triage.review, RELAXED);
    weir_time triage_due = review ? review(pool) : WEIR_FOREVER;
    return MINIMUM(valve_due, triage_due);
}

static void pool_free(weir_pool *pool)
{
    scheduler_destroy(&pool->scheduler, overdraft_close);
    placement_destroy(pool->scheduler.placement);
    free(pool->permits.permit_caches);
    free((void *)pool->options.name);
    free(pool);
}

static void pool_take_signal_mask(weir_pool *pool)
{
    /* The mask of such a pool's thread is weir's doing, not the program's. */
    struct pool_thread *creator = current_pool_thread();
    if (creator && pool_of_thread(creator)->options.block_signals)
        pool->creator_signals = pool_of_thread(creator)->creator_signals;
    else
        os_thread_get_signal_mask(&pool->creator_signals);
    pool->scheduler.signal_mask = pool->creator_signals;
    if (pool->options.block_signals)
        signals_add_asynchronous(&pool->scheduler.signal_mask);
}

/* False if memory is short. */
static bool pool_configure(weir_pool *pool)
{
    struct permits *permits = &pool->permits;
    pool->generation = process_generation;
    pool->call.pool = pool;
    pool->blocking.most_running = pool->options.blocking_threads;
    pool->scheduler.options = &pool->options;
    pool->scheduler.hook_context = (struct context){
        .pool = pool, .calls = &pool->call, .wait_hooks = &pool_wait_hook, .is_in_hook = true};
    pool->scheduler.on_idle = pool_on_idle;
    pool->scheduler.on_look = pool_on_look;
    atomic_set(&pool->triage.due, WEIR_FOREVER, RELAXED);
    pool_take_signal_mask(pool);
    permits_init(permits, pool->options.capacity,
                 (size_t)placement_workers(pool->scheduler.placement) + 1);
    permits->permit_caches =
        allocate_lines(permits->permit_cache_count * sizeof *permits->permit_caches);
    return pool->options.name && permits->permit_caches;
}

static void pool_stop(weir_pool *pool)
{
    scheduler_stop(&pool->scheduler);
    prober_stop(&pool->scheduler.prober);
}

static bool pool_is_drained(weir_pool *pool)
{
    /* Callers first: each leaves its tasks behind. Acquire: pairs with pool_call_end(). */
    if (atomic_get(&pool->callers, SEQ_CST) > 0 || !externals_are_idle(&pool->scheduler.externals))
        return false;
    lock_acquire(&pool->permits.lock);
    bool is_empty = permits_held(&pool->permits) == 0;
    lock_release(&pool->permits.lock);
    return is_empty && !FAULT_POINT(spawners, threads_spawn_into(pool)) &&
           atomic_get(&pool->callers, SEQ_CST) == 0;
}

/* Polling here spares every task and call a check for a waiting destroyer. */
static COLD void pool_drain(weir_pool *pool)
{
    struct waiter *served = NULL;
    lock_acquire(&pool->permits.lock);
    permits_close(&pool->permits, &served);
    lock_release(&pool->permits.lock);
    waiters_resume(served);
    for (weir_time since = clock_now(); !pool_is_drained(pool);) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_SLEEP, pool);
        (void)waiter_park(&waiter,
                          deadline_after(nap_for_age(clock_now() - since, MONITOR_PERIOD)));
    }
}

static int pool_start(weir_pool *pool)
{
    int status = scheduler_start(&pool->scheduler);
    if (status) {
        /* An on_start may have spawned. */
        pool_drain(pool);
        pool_stop(pool);
    }
    return status;
}

COLD int pool_create(weir_pool **pool, const weir_pool_options *options,
                     struct placement **of_default)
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
    made->scheduler.follows_host = of_default != NULL;
    if (of_default) {
        made->scheduler.placement = *of_default;
        *of_default = NULL;
    } else {
        status = placement_create(&made->scheduler.placement, options->workers, options->pinning);
    }
    if (status == 0)
        status = pool_configure(made) ? pool_start(made) : -ENOMEM;
    if (status)
        pool_free(made);
    else
        *pool = made;
    return status;
}

int weir_pool_create(weir_pool **pool, const weir_pool_options *options)
{
    return pool_create(pool, options, NULL);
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
    pool_stop(pool);
    pool_free(pool);
    return 0;
}

int weir_pool_workers(weir_pool *pool)
{
    int status = pool_resolve(&pool);
    return status ? status : pool->scheduler.worker_count;
}

int weir_pool_set_active(weir_pool *pool, int active)
{
    int status = pool_resolve(&pool);
    if (status || active < 1 || active > pool->scheduler.worker_count)
        return status ? status : -EINVAL;
    monitor_set_active(&pool->scheduler, active);
    return 0;
}
