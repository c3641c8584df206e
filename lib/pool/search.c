/* search.c: what a worker does when it has found nothing: spin, then sleep. See idle.h. */
#include "forkjoin/fork.h"
#include "pool/pool.h"

#define WATCH_TICK WEIR_MS(8)
#define FIRST_DOZE WEIR_US(50)
#define THEFT_RUN_TIME WEIR_MS(1)
#define FALSE_ALARMS_BORNE 3U
#define DOZE_MOST_DOUBLINGS 3U
/* Spare stacks past this many go back to the system, once they have lain unused a while. */
#define SURPLUS_PATIENCE WEIR_MS(100)
enum { SPARES_KEPT = 128, SPARES_DROPPED_AT_ONCE = 64, WATCH_QUIET_TICKS = 2 };

static bool worker_spin(struct worker *worker, struct find *find)
{
    struct spin spin = spin_begin(&worker->thread->spinner);
    bool found = false;
    while (!found && spin_continues(&spin)) {
        if (spin_period_has_passed(&spin, RESCUE_DELAY))
            (void)worker_rescue(worker, false);
        found = worker_find(worker, find);
    }
    /* Its own timers would have woken it anyway. */
    (void)spin_end(&spin, found && !(find->ready && find->ready->reason == WAIT_SLEEP));
    return found;
}

/* Returns when it next needs to look at its spares. */
static weir_time worker_trim_spares(struct worker *worker)
{
    if (worker->executor.fibers.spare_count <= SPARES_KEPT) {
        worker->surplus_since = 0;
        return WEIR_FOREVER;
    }
    weir_time now = clock_now();
    if (!worker->surplus_since)
        worker->surplus_since = now;
    weir_time due = worker->surplus_since + SURPLUS_PATIENCE;
    for (int dropped = 0; now >= due && dropped < SPARES_DROPPED_AT_ONCE; dropped++)
        (void)fibers_drop_spare(&worker->executor.fibers);
    return due;
}

/* Returns whether a producer woke it, or it saw work at the last moment. */
static bool worker_idle(struct worker *worker)
{
    weir_pool *pool = worker->pool;
    weir_time deadline = worker_trim_spares(worker);
    worker_release_slot(worker);
    if (worker->executor.local_scope && atomic_get(&worker->executor.suspended, RELAXED) == 0) {
        scope_release(worker->executor.local_scope);
        worker->executor.local_scope = NULL;
    }
    if (atomic_get(&pool->idle.wants_watch, RELAXED)) {
        atomic_set(&pool->idle.wants_watch, false, RELAXED);
        worker->watch_ticks = WATCH_QUIET_TICKS;
    }
    bool watches = idle_begin_park(&pool->idle, &worker->sleeper, worker->watch_ticks > 0);
    worker->watch_ticks = watches ? worker->watch_ticks - 1 : 0;
    if (watches)
        deadline = MINIMUM(deadline, deadline_after(WATCH_TICK));
    /* Ripe or not: the watcher would need a concurrency slot to take what is on this fork queue. */
    bool has_own = (fork_queue_state(&worker->fork_queue) & FORK_QUEUE_HAS_JOBS) &&
                   domain_allows_theft(&pool->forks);
    bool sees_work = work_is_visible(pool) || has_own;
    if (!sees_work && !atomic_get(&pool->is_stopping, SEQ_CST))
        executor_park(&worker->executor, deadline);
    return idle_end_park(&pool->idle, &worker->sleeper) || sees_work;
}

/* Work that its owner always takes first would wake this worker over and over, at the owner's
 * cost. So it naps while still counted as searching, which tells producers not to. */
static void worker_doze(struct worker *worker)
{
    unsigned false_alarms = ++worker->false_alarms;
    if (false_alarms < FALSE_ALARMS_BORNE || worker->thread->ready.first)
        return;
    weir_time nap = FIRST_DOZE << MINIMUM(false_alarms - FALSE_ALARMS_BORNE, DOZE_MOST_DOUBLINGS);
    worker_release_slot(worker);
    executor_park(&worker->executor, deadline_after(nap));
}

static bool worker_search_as_searcher(struct worker *worker, struct find *find, bool spins)
{
    weir_pool *pool = worker->pool;
    for (bool was_called = false;;) {
        if (spins && worker_may_spin(worker) && worker_spin(worker, find))
            return true;
        if (worker_rescue(worker, true)) {
            was_called = false;
        } else if (was_called) {
            worker_doze(worker);
            was_called = spins = false;
        } else {
            was_called = worker_idle(worker);
            spins = was_called;
        }
        if (worker_find(worker, find))
            return true;
        if (!worker->may_start || !worker->executor.fibers.spares ||
            atomic_get(&pool->is_stopping, RELAXED))
            return false;
    }
}

/* A thief that is preempted stalls its joiner for a whole time slice. So in a run of short thefts
 * it offers its CPU between two of them, where a busy neighbour's turn holds nobody up. */
static void worker_give_way(struct worker *worker)
{
    weir_time now = clock_rough();
    if (rough_elapsed(worker->last_theft, now, THEFT_RUN_TIME)) {
        worker->theft_run_began = now;
    } else if (rough_elapsed(worker->theft_run_began, now, THEFT_RUN_TIME)) {
        os_thread_yield();
        worker->theft_run_began = now = clock_rough();
    }
    worker->last_theft = now;
}

bool worker_search(struct worker *worker, struct find *find)
{
    weir_pool *pool = worker->pool;
    wait_group_flush(&worker->executor.batch);
    /* That may have ended a group that one of its own fibers waits for. */
    if (worker->thread->ready.first)
        return false;
    (void)counters_switch(&worker->counters, MODE_STEALING);
    if (worker->has_slot)
        worker_give_way(worker);
    bool spins = idle_start_searching(&pool->idle) < pool->most_spinners;
    bool found = worker_search_as_searcher(worker, find, spins);
    if (!find->stolen_job.job)
        worker_release_slot(worker);
    if (find->work || find->stolen_job.job)
        worker->false_alarms = 0;
    if (idle_stop_searching(&pool->idle) && work_is_visible(pool))
        idle_wake_one(&pool->idle);
    (void)counters_switch(&worker->counters, MODE_BUSY);
    return found;
}
