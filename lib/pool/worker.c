/* worker.c: a worker's life: its loop, and its switches between fibers. */
#include "pool/worker.h"

#include "base/trace.h"
#include "forkjoin/fork.h"
#include "sleep/concurrency_slots.h"
#include "wait/scope.h"

/* How long a worker with no stack to spare, and no fiber ending, waits before it refuses tasks. */
#define STACKLESS_PATIENCE WEIR_SECONDS(1)
#define STACKLESS_NAP WEIR_MS(10)
#define ABSTAINING_NAP WEIR_US(20)

/* A long queue's stacks are cold, and compete for the same cache sets. The frames that a fiber
 * needs first lie around its waiter. */
static void worker_prefetch_ready(const struct worker *worker)
{
    enum { BELOW = 5 * CACHE_LINE, ABOVE = 12 * CACHE_LINE };
    uintptr_t waiter = (uintptr_t)worker->ready.first;
    if (!waiter || !worker->ready.first->next)
        return;
    for (uintptr_t at = waiter - BELOW; at < waiter + ABOVE; at += CACHE_LINE)
        PREFETCH((const char *)at);
}

static void worker_resume(struct worker *worker, struct waiter *waiter)
{
    worker_prefetch_ready(worker);
    const struct work *work = waiter->fiber->work;
    if (!work || work->wait_group != worker->wait_group.wait_group)
        wait_group_flush(&worker->wait_group);
    worker_release_slot(worker);
    if (waiter->fiber != worker->fibers.current)
        fibers_switch(&worker->fibers, waiter->fiber);
}

static bool wait_adds_load(enum wait_reason reason)
{
    return reason == WAIT_SLEEP || reason == WAIT_DESCRIPTOR || reason == WAIT_BLOCKING_CALL ||
           reason == WAIT_SEMAPHORE || reason == WAIT_SEND || reason == WAIT_RECEIVE;
}

static ALWAYS_INLINE void worker_suspend_closed(struct worker *worker, struct waiter *waiter,
                                                weir_time deadline)
{
    waiter->fiber->context = context_switch_to(NULL);
    bool adds_load = wait_adds_load(waiter->reason);
    waiter->fiber->waiter = waiter;
    counter_add(&worker->counters.suspended, 1);
    if (adds_load)
        counter_add(&worker->counters.load, 1);
    worker->balance.is_due |= adds_load;
    if (waiter->reason == WAIT_YIELD) {
        waiter_queue_append(&worker->yielded, waiter);
        worker->yielded_is_next &= worker->yielded.first != waiter;
    } else if (deadline != WEIR_FOREVER) {
        timers_add(&worker->timers, &waiter->timer, deadline);
    }

    struct waiter *next = worker_find_fiber(worker);
    if (next)
        worker_resume(worker, next);
    else
        fibers_switch(&worker->fibers, fibers_pop_spare(&worker->fibers));

    timers_remove(&worker->timers, &waiter->timer);
    if (adds_load)
        counter_add(&worker->counters.load, -1);
    counter_add(&worker->counters.suspended, -1);
    waiter->fiber->waiter = NULL;
    context_switch_to(waiter->fiber->context);
    safepoint_enter(&worker->safepoint);
}

static COLD void worker_suspend_observed(struct worker *worker, struct waiter *waiter,
                                         weir_time deadline)
{
    struct pause pause;
    safepoint_leave_slowly(&worker->safepoint);
    pause_begin(&pause);
    worker_suspend_closed(worker, waiter, deadline);
    pause_end(&pause, waiter->reason);
}

void worker_suspend(struct worker *worker, struct waiter *waiter, weir_time deadline)
{
    if (safepoint_try_leave(&worker->safepoint))
        worker_suspend_closed(worker, waiter, deadline);
    else
        worker_suspend_observed(worker, waiter, deadline);
}

static void worker_run(struct worker *worker, struct work *work)
{
    struct fiber *fiber = worker->fibers.current;
    if (work->wait_group != worker->wait_group.wait_group)
        wait_group_flush(&worker->wait_group);
    worker_release_slot(worker);
    fiber->work = work;
    work->run(work, worker, LIKELY(worker->fibers.spares) ? 0 : -ENOMEM);
    fiber->work = NULL;
}

static void worker_perform(struct worker *worker, struct find *find)
{
    if (find->ready) {
        /* This fiber becomes a spare, and goes on from here when it is next needed. */
        worker->stackless_since = 0;
        fibers_push_spare(&worker->fibers, worker->fibers.current);
        worker_resume(worker, find->ready);
        return;
    }
    counter_add(&worker->counters.started, 1);
    holdings_clear(&worker->fibers.current->holdings);
    if (find->work) {
        worker_run(worker, find->work);
    } else {
        wait_group_flush(&worker->wait_group);
        safepoint_enter(&worker->safepoint);
        theft_run(&worker->fork_queue, find->stolen_job);
        safepoint_leave(&worker->safepoint);
    }
    /* It has no private forks left, but the next fiber may fork in another pool. */
    (void)fork_queue_flush(&worker->fork_queue);
}

static COLD bool worker_replace_spare(struct worker *worker)
{
    worker->surplus_since = 0;
    if (fibers_add_spare(&worker->fibers)) {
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
    if (UNLIKELY(!worker->fibers.spares) && !worker_replace_spare(worker))
        return false;
    return LIKELY(!worker->balance.is_due) || !worker_abstains(worker);
}

/* For a worker that will not take the work there is, and so must not count as searching for it. */
static COLD bool worker_stand_back(struct worker *worker)
{
    if (!work_is_visible(worker->pool))
        return false;
    wait_group_flush(&worker->wait_group);
    worker_release_slot(worker);
    pool_announce(worker->pool);
    if (!worker->ready.first)
        worker_park(worker, deadline_after(worker->fibers.spares ? ABSTAINING_NAP : STACKLESS_NAP));
    return true;
}

static void worker_loop(struct worker *worker)
{
    for (;;) {
        struct find find = {0};
        worker->may_start = worker_may_start(worker);
        bool found = worker_find(worker, &find);
        if (!found && UNLIKELY(!worker->may_start || !worker->fibers.spares) &&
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
    fibers_push_spare(&worker->fibers, worker->fibers.current);
    fibers_switch(&worker->fibers, &worker->fibers.home);
}

bool worker_init(struct worker *worker, weir_pool *pool, int index)
{
    worker->pool = worker->fork_queue.pool = pool;
    worker->index = worker->sleeper.index = index;
    worker->thread = worker->fork_queue.owner = worker->sleeper.thread = thread_acquire();
    worker->permit_cache = &pool->permits.permit_caches[index];
    worker->steal_order = placement_steal_order(pool->placement, index);
    safepoint_enter(&worker->safepoint);
    counters_start(&worker->counters);
    return worker->thread &&
           fibers_init(&worker->fibers, pool->options.stack_size, worker_fiber_entry);
}

/* A hook is not on a fiber: if it waits, the thread blocks. */
static void worker_call_hook(struct worker *worker, void (*hook)(int worker, void *arg))
{
    struct context context = {.pool = worker->pool, .calls = &worker->pool->call};
    if (!hook)
        return;
    context_switch_to(&context);
    safepoint_enter(&worker->safepoint);
    hook(worker->index, worker->pool->options.arg);
    FORBID_UNWINDING();
    safepoint_leave(&worker->safepoint);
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
    safepoint_start(&worker->safepoint);
    fibers_adopt_thread(&worker->fibers);

    float_mode inherited = float_mode_get();
    worker_call_hook(worker, options->on_start);
    thread_keep_float_mode(worker->thread, inherited);
    worker->thread->worker = worker;
    fibers_switch(&worker->fibers, fibers_pop_spare(&worker->fibers));
    worker->thread->worker = NULL;
    worker_call_hook(worker, options->on_stop);

    while (fibers_drop_spare(&worker->fibers))
        continue;
    safepoint_enter(&worker->safepoint);
    trace_worker_stops();
    current_thread = NULL;
    return NULL;
}

void worker_destroy(struct worker *worker)
{
    scope_release(worker->local_scope);
    descriptors_destroy(&worker->descriptors);
    fibers_destroy(&worker->fibers);
    if (worker->thread)
        thread_release(worker->thread);
}
