/* waking.c: chooses which idle workers to wake. Those that rest come first, and need no lock. */
#include "workers/idle.h"

#include "hardware/placement.h"

static bool idle_call(struct idle *idle, struct sleeper *sleeper, uint64_t call)
{
    struct thread *thread = sleeper->thread;
    if (!sleeper_end_rest(sleeper, call))
        return false;
    (void)atomic_sub(&idle->word, IDLE_SLEEPING, SEQ_CST);
    thread_unpark(thread);
    return true;
}

/* The thread is counted first, since it may stop searching as soon as it is called. If the call
 * fails, producers may have relied on that count: *is_owed says whether to wake another for them.
 */
static bool idle_call_to_search(struct idle *idle, struct sleeper *sleeper, struct worker_run run,
                                bool *is_owed)
{
    (void)idle_start_searching(idle);
    bool is_called = idle_call(idle, sleeper, worker_run_pack(run) | REST_CALLED_TO_SEARCH);
    *is_owed = !is_called && idle_stop_searching(idle);
    return is_called;
}

NOINLINE void idle_wake_one(struct idle *idle)
{
    int saved_errno = errno;
    /* The worker on the caller's CPU would only compete with it. */
    int shunned = placement_nearest_worker(idle->placement);
    for (bool is_owed = true; is_owed;) {
        struct sleeper *sleeper = idle_find_resting(idle, shunned);
        /* On a large machine, another producer may have woken a worker during that search. */
        if (!idle_needs_waking(atomic_get(&idle->word, RELAXED)))
            break;
        if (!sleeper) {
            idle_wake_listed(idle, shunned);
            break;
        }
        (void)idle_call_to_search(idle, sleeper, (struct worker_run){0}, &is_owed);
    }
    errno = saved_errno;
}

void idle_wake_extra(struct idle *idle, int own_worker)
{
    struct sleeper *sleeper = idle_find_resting(idle, own_worker);
    bool is_owed = false;
    if (sleeper)
        (void)idle_call_to_search(idle, sleeper, (struct worker_run){0}, &is_owed);
    else
        idle_wake_listed_extra(idle);
    if (is_owed)
        idle_wake_one(idle);
}

/* One searcher is enough to tell producers that help is on its way, and more would only make the
 * workers of a long run queue for the word. */
static bool idle_call_with_run(struct idle *idle, struct sleeper *sleeper, struct worker_run run)
{
    if (idle_searching(atomic_get(&idle->word, RELAXED)) > 0)
        return idle_call(idle, sleeper, worker_run_pack(run) | REST_CALLED);
    bool is_owed, is_called = idle_call_to_search(idle, sleeper, run, &is_owed);
    if (is_owed)
        idle_wake_one(idle);
    return is_called;
}

/* Wakes the first idle worker of a run, and leaves the rest of the run to that one. */
static void idle_wake_first_of(struct idle *idle, struct worker_run run)
{
    while (run.count > 0) {
        int worker = run.first;
        run = worker_run_skip(run, 1);
        struct sleeper *sleeper = idle_keeper(idle, worker);
        if (sleeper_is_resting(sleeper) && idle_call_with_run(idle, sleeper, run))
            return;
        if (!idle_keeper(idle, worker))
            idle_wake_listed_worker(idle, worker);
    }
}

void idle_wake_run(struct idle *idle, struct worker_run run)
{
    int saved_errno = errno;
    while (run.count > 0) {
        int kept = run.count - MAXIMUM(run.count / RUN_PARTS, 1);
        idle_wake_first_of(idle, worker_run_skip(run, kept));
        run.count = kept;
    }
    errno = saved_errno;
}

void idle_announce_to_run(struct idle *idle, struct worker_run run)
{
    unsigned sleeping = idle_sleeping(idle_observe(idle));
    if (sleeping > 1 || (sleeping == 1 && idle_holder(idle, run.first)))
        idle_wake_run(idle, worker_run_skip(run, 1));
}
