/* lend.c: a blocked thread loses its worker for good. A running thread lends it for as long as work
 * of a higher priority is queued. Either way, the thread goes on without one. */
#include "monitor/lend.h"

#include "workers/carry.h"
#include "workers/sharing.h"
#include "workers/steal.h"
#include "workers/threads.h"

/* A turn is long if it spans two looks, and the thread is blocked or has computed for this long. */
#define LONG_TURN WEIR_MS(1)

/* Jobs that were sent to a thread, and that it has not started, go back to the whole pool. */
static void lend_recall_mail(struct pool_thread *thread)
{
    for (struct work *work; (work = sleeper_take_mail(&thread->sleeper));)
        scheduler_enqueue(thread->scheduler, work, work->priority);
}

/* Returns what it saw, or NULL if the thread is not running the program's code. */
static struct observation *lend_observe(struct pool_thread *thread, uint64_t look, weir_time now)
{
    struct observation *seen = &thread->observation;
    uintptr_t function = atomic_get(&thread->executor.turn.function, RELAXED);
    int os_id = atomic_get(&thread->os_id, RELAXED);
    if (!function || !os_id)
        return NULL;
    if (seen->look == look)
        return seen;
    unsigned turn = atomic_get(&thread->executor.turn.number, RELAXED);
    if (seen->look + 1 != look)
        seen->sample = (struct sample){0};
    seen->is_in_same_turn = seen->sample.os_id == os_id && seen->turn == turn;
    seen->is_blocked = sample_shows_blocked(&seen->sample, os_id, now);
    seen->look = look;
    seen->turn = turn;
    if (!seen->is_in_same_turn) {
        seen->turn_cpu_time = seen->sample.cpu_time;
    } else if ((seen->is_blocked || seen->sample.cpu_time - seen->turn_cpu_time >= LONG_TURN) &&
               safepoint_is_entered(&thread->executor.safepoint)) {
        sharing_note_long_turn(thread->scheduler->sharing, function);
        sharing_remove(thread);
        lend_recall_mail(thread);
    }
    return seen;
}

void lend_supply_thread(struct scheduler *scheduler)
{
    struct idle *idle = &scheduler->idle;
    if (!atomic_get(&idle->lacks_thread, RELAXED))
        return;
    atomic_set(&idle->lacks_thread, false, SEQ_CST);
    if (!idle_needs_waking(idle_observe(idle)) || !scheduler_has_work(scheduler))
        return;
    /* It looks for work before it parks. */
    struct pool_thread *thread = threads_reserve_free(scheduler);
    if (thread)
        sleeper_deliver(&thread->sleeper, NULL);
    else
        atomic_set(&idle->lacks_thread, true, RELAXED);
}

/* Freezes the thread, and returns whether its worker may now be taken. Thaw it either way. */
static bool lend_freeze(struct pool_thread *thread, int worker)
{
    struct executor *executor = &thread->executor;
    safepoint_freeze(&executor->safepoint, ATTENTION_LENDING);
    safepoint_barrier();
    return safepoint_is_entered(&executor->safepoint) &&
           !safepoint_is_holding(&executor->safepoint) &&
           atomic_get(&executor->turn.function, RELAXED) &&
           scheduler_holder(thread->scheduler, worker) == thread;
}

static void lend_thaw(struct pool_thread *thread)
{
    safepoint_barrier();
    safepoint_thaw(&thread->executor.safepoint, ATTENTION_LENDING);
}

static bool lend_from_blocked(struct pool_thread *thread, int worker)
{
    bool lends = lend_freeze(thread, worker);
    if (lends)
        carry_give_up(thread);
    lend_thaw(thread);
    if (lends) {
        sharing_remove(thread);
        lend_recall_mail(thread);
        scheduler_wake_for_work(thread->scheduler);
        lend_supply_thread(thread->scheduler);
    }
    return lends;
}

/* The thread is frozen, and the borrower reserved. */
static bool lend_make_loan(struct pool_thread *thread, struct worker *worker,
                           struct pool_thread *borrower)
{
    struct loan loan = {thread, atomic_get(&thread->executor.turn.number, RELAXED),
                        atomic_get(&thread->executor.turn.priority, RELAXED)};
    /* A borrower may be running a fiber of its own, whose priority is no higher than its lender's.
     */
    int count = worker->loan_count;
    bool is_new = count == 0 || loan.priority > worker->loans[count - 1].priority;
    if (loan.priority == WEIR_HIGH || sleeper_has_worker(&borrower->sleeper))
        return false;
    carry_put_down(thread);
    if (is_new)
        worker->loans[worker->loan_count++] = loan;
    bool lends = idle_hand_over(&thread->scheduler->idle, &thread->sleeper, &borrower->sleeper);
    if (!lends)
        worker->loan_count = count;
    return lends;
}

static bool lend_for_urgent_work(struct pool_thread *thread, int worker)
{
    struct scheduler *scheduler = thread->scheduler;
    unsigned word = atomic_get(&scheduler->idle.word, RELAXED);
    if (idle_searching(word) > 0 || idle_sleeping(word) > 0 ||
        !scheduler_has_task_above(scheduler, atomic_get(&thread->executor.turn.priority, RELAXED)))
        return false;
    struct pool_thread *borrower = threads_reserve_free(scheduler);
    if (!borrower)
        return false;
    bool lends = lend_freeze(thread, worker) &&
                 lend_make_loan(thread, &scheduler->workers[worker], borrower);
    lend_thaw(thread);
    sleeper_deliver(&borrower->sleeper, NULL);
    return lends;
}

bool lend_workers(struct scheduler *scheduler, uint64_t look, weir_time now)
{
    bool has_lent = false, has_made_loan = false;
    /* A slow sender may deliver to a thread that by then is not shared, and has no worker. */
    for (struct pool_thread *thread = scheduler_newest_thread(scheduler); thread;
         thread = thread->older) {
        if (sleeper_expects_mail(&thread->sleeper))
            (void)lend_observe(thread, look, now);
    }
    for (int index = 0; index < scheduler->worker_count; index++) {
        struct pool_thread *shared = sharing_thread(scheduler->sharing, index);
        if (shared)
            (void)lend_observe(shared, look, now);
        struct pool_thread *holder = scheduler_holder(scheduler, index);
        struct observation *seen = holder ? lend_observe(holder, look, now) : NULL;
        if (!seen || !scheduler_has_spare_threads(scheduler))
            continue;
        if (seen->is_blocked)
            has_lent |= lend_from_blocked(holder, index);
        else if (seen->is_in_same_turn && !has_made_loan) /* one borrower may do all of that work */
            has_made_loan = lend_for_urgent_work(holder, index);
    }
    return has_lent || has_made_loan;
}
