/* worker.c: a worker's life: its loop, and its switches between fibers. */
#include "pool/worker.h"

#include "base/trace.h"
#include "forkjoin/fork.h"
#include "pool/pool.h"

/* How long a worker with no stack to spare, and no fiber ending, waits before it refuses tasks. */
#define STACKLESS_PATIENCE WEIR_SECONDS(1)
#define STACKLESS_NAP WEIR_MS(10)
#define ABSTAINING_NAP WEIR_US(20)

static void worker_run(struct worker *worker, struct work *work)
{
    struct fiber *fiber = worker->executor.fibers.current;
    if (work->wait_group != worker->executor.batch.wait_group)
        wait_group_flush(&worker->executor.batch);
    worker_release_slot(worker);
    fiber->work = work;
    work->run(work, worker, LIKELY(worker->executor.fibers.spares) ? 0 : -ENOMEM);
    fiber->work = NULL;
}

static void worker_perform(struct worker *worker, struct find *find)
{
    if (find->ready) {
        /* This fiber becomes a spare, and goes on from here when it is next needed. */
        worker->stackless_since = 0;
        fibers_push_spare(&worker->executor.fibers, worker->executor.fibers.current);
        worker_release_slot(worker);
        executor_resume(&worker->executor, find->ready);
        return;
    }
    counter_add(&worker->counters.started, 1);
    holdings_clear(&worker->executor.fibers.current->holdings);
    if (find->work) {
        worker_run(worker, find->work);
    } else {
        wait_group_flush(&worker->executor.batch);
        safepoint_enter(&worker->executor.safepoint);
        theft_run(&worker->fork_queue, find->stolen_job);
        safepoint_leave(&worker->executor.safepoint);
    }
    /* It has no private forks left, but the next fiber may fork in another pool. */
    (void)fork_queue_flush(&worker->fork_queue);
}

static COLD bool worker_replace_spare(struct worker *worker)
{
    worker->surplus_since = 0;
    if (fibers_add_spare(&worker->executor.fibers)) {
        worker->stackless_since = 0;
        return true;
    }
    if (!worker->stackless_since)
        worker->stackless_since = clock_now();
    /* From then on it takes tasks only to refuse them. */
    return clock_now() - worker->stackless_since > STACKLESS_PATIENCE;
}

/* Whatever it starts may suspend, which must not fail, so it secures a spare stack first. */
static bool worker_may_start(struct worker *worker)
{
    if (UNLIKELY(!worker->executor.fibers.spares) && !worker_replace_spare(worker))
        return false;
    return LIKELY(!worker->executor.load_has_grown) || !worker_abstains(worker);
}

/* For a worker that will not take the work there is, and so must not count as searching for it. */
static COLD bool worker_stand_back(struct worker *worker)
{
    if (!work_is_visible(worker->pool))
        return false;
    wait_group_flush(&worker->executor.batch);
    worker_release_slot(worker);
    pool_announce(worker->pool);
    if (!worker->thread->ready.first)
        executor_park(
            &worker->executor,
            deadline_after(worker->executor.fibers.spares ? ABSTAINING_NAP : STACKLESS_NAP));
    return true;
}

static void worker_loop(struct worker *worker)
{
    for (;;) {
        struct find find = {0};
        worker->may_start = worker_may_start(worker);
        bool found = worker_find(worker, &find);
        if (!found && UNLIKELY(!worker->may_start || !worker->executor.fibers.spares) &&
            worker_stand_back(worker))
            continue;
        if (found || worker_search(worker, &find))
            worker_perform(worker, &find);
        else if (atomic_get(&worker->pool->is_stopping, ACQUIRE)) /* pairs with pool_stop() */
            return;
    }
}

static void worker_fiber_entry(struct coroutine *self)
{
    (void)self;
    struct worker *worker = current_worker();
    worker_loop(worker);
    fibers_push_spare(&worker->executor.fibers, worker->executor.fibers.current);
    fibers_switch(&worker->executor.fibers, &worker->executor.fibers.home);
}

bool worker_init(struct worker *worker, weir_pool *pool, int index)
{
    worker->pool = pool;
    worker->fork_queue.domain = &pool->forks;
    atomic_set(&pool->forks.worker_queues[index], &worker->fork_queue, RELAXED);
    worker->executor.counters = &worker->counters;
    worker->executor.urgent = &pool->injectors[INJECTOR_HIGH];
    worker->index = worker->sleeper.index = index;
    worker->thread = worker->executor.thread = worker->fork_queue.owner = worker->sleeper.thread =
        thread_acquire();
    worker->permit_cache = &pool->permits.permit_caches[index];
    worker->steal_order = placement_steal_order(pool->placement, index);
    safepoint_enter(&worker->executor.safepoint);
    counters_start(&worker->counters);
    return worker->thread &&
           fibers_init(&worker->executor.fibers, pool->options.stack_size, worker_fiber_entry);
}

/* A hook is not on a fiber: if it waits, the thread blocks. */
static void worker_call_hook(struct worker *worker, void (*hook)(int worker, void *arg))
{
    struct context context = {.pool = worker->pool,
                              .calls = &worker->pool->call,
                              .wait_hooks = worker->pool->forks.wait_hook};
    if (!hook)
        return;
    context_switch_to(&context);
    safepoint_enter(&worker->executor.safepoint);
    hook(worker->index, worker->pool->options.arg);
    FORBID_UNWINDING();
    safepoint_leave(&worker->executor.safepoint);
    context_switch_to(NULL);
}

void *worker_main(void *arg)
{
    struct worker *worker = arg;
    const weir_pool_options *options = &worker->pool->options;
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, "-%d", worker->index);
    os_thread_name(options->name, suffix);
    placement_bind(worker->pool->placement, worker->index);
    pool_apply_signal_mask(worker->pool);
    current_thread = worker->thread;
    trace_worker_starts(options->name, worker->index, &worker->counters);
    safepoint_start(&worker->executor.safepoint);
    fibers_adopt_thread(&worker->executor.fibers);

    float_mode inherited = float_mode_get();
    worker_call_hook(worker, options->on_start);
    thread_keep_float_mode(worker->thread, inherited);
    worker->thread->executor = &worker->executor;
    fibers_switch(&worker->executor.fibers, fibers_pop_spare(&worker->executor.fibers));
    worker->thread->executor = NULL;
    worker_call_hook(worker, options->on_stop);

    while (fibers_drop_spare(&worker->executor.fibers))
        continue;
    safepoint_enter(&worker->executor.safepoint);
    trace_worker_stops();
    current_thread = NULL;
    return NULL;
}

void worker_destroy(struct worker *worker)
{
    executor_destroy(&worker->executor);
    if (worker->thread)
        thread_release(worker->thread);
}
