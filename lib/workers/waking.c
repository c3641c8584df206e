/* waking.c: chooses which idle workers to wake. Those that rest come first, and need no lock. */
#include "hardware/placement.h"
#include "workers/assignment.h"
#include "workers/threads.h"

/* Calls a resting thread back to its worker, and leaves it a run of others to wake. A searcher is
 * counted first, since it may stop searching as soon as it is called. If the call fails, producers
 * may have relied on that count: *is_owed says whether to wake another for them. */
static bool wake_resting(struct pool_thread *thread, struct worker_run run, bool searches,
                         bool *is_owed)
{
    struct scheduler *scheduler = thread->scheduler;
    if (searches)
        (void)idle_start_searching(scheduler);
    bool is_called =
        rest_end(thread, worker_run_pack(run) | (searches ? REST_CALLED_TO_SEARCH : REST_CALLED));
    *is_owed = searches && !is_called && idle_stop_searching(scheduler);
    if (is_called) {
        (void)atomic_sub(&scheduler->idle.word, IDLE_SLEEPING, SEQ_CST);
        thread_unpark(thread->executor.thread);
    }
    return is_called;
}

/* The thread with the worker's pin needs no system call, and if it is shared, it can often start
 * the work itself. */
static struct pool_thread *wake_choose_thread(struct scheduler *scheduler, struct worker *worker)
{
    struct idle *idle = &scheduler->idle;
    struct pool_thread *pinned = atomic_get(&worker->pinned, RELAXED);
    if (pinned && (pinned->listed_in == &idle->free_threads ||
                   (pinned->listed_in == &idle->loaded_threads && pool_thread_is_shared(pinned) &&
                    scheduler_has_spare_threads(scheduler))))
        return pinned;
    return idle->free_threads.first ? idle_best_free_thread(idle)
                                    : pool_thread_of_link(idle->loaded_threads.first);
}

/* Needs the lock, and releases it. Calls a parked thread to search with this worker, or with the
 * one whose pin it has. False if the worker is listed, and no thread is parked. */
static bool wake_listed(struct scheduler *scheduler, struct worker *worker, int wakers_worker)
{
    bool is_listed = worker && worker->is_listed;
    struct pool_thread *thread = is_listed ? wake_choose_thread(scheduler, worker) : NULL;
    if (thread) {
        (void)assign_idle_worker(thread, IDLE_SEARCHING, (int)(worker - scheduler->workers));
        list_thread(thread, &scheduler->idle.waking_threads);
        thread->is_called = true;
        thread->shares_cpu = pool_thread_held(thread) == wakers_worker;
    }
    lock_release(&scheduler->idle.lock);
    if (thread)
        thread_unpark(thread->executor.thread);
    return thread || !is_listed;
}

/* Needs the lock. The first listed worker, with `shunned` last, or NULL. */
static struct worker *wake_first_listed(struct scheduler *scheduler, int shunned)
{
    struct link *link = scheduler->idle.workers.first;
    if (link && link->next && shunned != NO_WORKER && link == &scheduler->workers[shunned].link)
        link = link->next;
    return link ? CONTAINER_OF(link, struct worker, link) : NULL;
}

/* For when no worker rests, except perhaps `shunned`. */
static void wake_without_resting(struct scheduler *scheduler, int shunned)
{
    struct idle *idle = &scheduler->idle;
    if (!idle_lock_if_needed(scheduler, &idle->lock))
        return;
    bool is_needed = idle_needs_waking(atomic_get(&idle->word, SEQ_CST));
    if (is_needed && shunned != NO_WORKER && (!idle->workers.first || !idle->free_threads.first))
        (void)rest_part(worker_thread(&scheduler->workers[shunned]));
    if (!wake_listed(scheduler, is_needed ? wake_first_listed(scheduler, shunned) : NULL,
                     shunned) &&
        !threads_start_for_idle_worker(scheduler)) {
        atomic_set(&scheduler->lacks_thread, true, SEQ_CST);
        idle_alert_monitor(scheduler);
    }
}

/* A worker whose CPU is busy would count as searching while it queued there, and so keep all others
 * asleep. That CPU is the caller's, or an external thread's if the caller has its own worker. */
static int wake_worker_to_avoid(struct scheduler *scheduler)
{
    int nearest = placement_nearest_worker(scheduler->placement);
    bool has_external = atomic_get(&scheduler->externals.computing, RELAXED) > 0;
    return has_external && nearest != NO_WORKER && scheduler_holder(scheduler, nearest)
               ? atomic_get(&scheduler->externals.displaced, RELAXED)
               : nearest;
}

NOINLINE void idle_wake_one(struct scheduler *scheduler)
{
    int saved_errno = errno;
    int shunned = wake_worker_to_avoid(scheduler);
    for (bool is_owed = true; is_owed;) {
        struct pool_thread *thread = rest_find(scheduler, shunned);
        /* On a large machine, another producer may have woken a worker during that search. */
        if (!idle_needs_waking(idle_word(scheduler)))
            break;
        if (!thread) {
            wake_without_resting(scheduler, shunned);
            break;
        }
        (void)wake_resting(thread, (struct worker_run){0}, true, &is_owed);
    }
    errno = saved_errno;
}

void idle_wake_extra(struct scheduler *scheduler, int own_worker)
{
    struct pool_thread *thread = rest_find(scheduler, own_worker);
    bool is_owed = false;
    if (thread)
        (void)wake_resting(thread, (struct worker_run){0}, true, &is_owed);
    else if (lock_try_if_free(&scheduler->idle.lock))
        (void)wake_listed(scheduler, wake_first_listed(scheduler, NO_WORKER), NO_WORKER);
    if (is_owed)
        idle_wake_one(scheduler);
}

/* Wakes the first idle worker of a run, and leaves the rest of the run to that one. One searcher is
 * enough to tell producers that help is on its way, and more would only queue for the word. */
static void wake_first_of(struct scheduler *scheduler, struct worker_run run)
{
    for (bool is_called = false; !is_called && run.count > 0;) {
        struct worker *worker = &scheduler->workers[run.first];
        struct pool_thread *thread = worker_thread(worker);
        bool is_owed = false;
        run = worker_run_skip(run, 1);
        is_called = pool_thread_is_resting(thread) &&
                    wake_resting(thread, run, idle_searching(idle_word(scheduler)) == 0, &is_owed);
        if (is_owed)
            idle_wake_one(scheduler);
        if (!is_called && !worker_thread(worker)) {
            lock_acquire(&scheduler->idle.lock);
            (void)wake_listed(scheduler, worker, NO_WORKER);
        }
    }
}

void idle_wake_run(struct scheduler *scheduler, struct worker_run run)
{
    int saved_errno = errno;
    while (run.count > 0) {
        int kept = run.count - MAXIMUM(run.count / RUN_PARTS, 1);
        wake_first_of(scheduler, worker_run_skip(run, kept));
        run.count = kept;
    }
    errno = saved_errno;
}
