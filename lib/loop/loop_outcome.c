/* loop_outcome.c: all that a loop's lanes share but its indices: how it ends, its rate, and its
 * one-at-a-time callbacks. Those run outside the loop's own cancellation, as its caller would. */
#include "loop/loop_outcome.h"

#include "wait/waiter.h"

static void loop_acquire_ticket(struct loop *loop, struct ticket *ticket)
{
    ticket_acquire(ticket, loop->attempt.scope->parent, loop->outer);
    context_current()->lane = loop->outer_lane;
}

/* Needs the lock. */
static void loop_lower_cutoff(struct loop *loop, uint64_t cutoff, struct waiter **woken)
{
    if (cutoff < loop_cutoff(loop)) {
        atomic_set(&loop->cutoff, cutoff, RELAXED);
        cancel_epoch_advance(); /* the one word that every lane reads before each index */
        waiters_claim_all(&loop->paced, 0, woken);
    }
}

static void loop_fail(struct loop *loop, uint64_t offset, int status, bool cancels)
{
    const weir_for_options *options = loop->options;
    struct waiter *woken = NULL;
    struct ticket ticket;
    lock_acquire(&loop->lock);
    loop->failures++;
    /* Both under the lock, so that weir_for_should_exit sees them as one step. */
    if (cancels)
        loop_lower_cutoff(loop, 0, &woken);
    if (failure_record(&loop->attempt.failure, status, cancels ? loop->attempt.scope : NULL))
        loop->failed_index = offset;
    if (options->on_failure)
        ticket_take(&loop->ticket_lock, &ticket);
    lock_release(&loop->lock);
    waiters_resume(woken);
    if (options->on_failure) {
        loop_acquire_ticket(loop, &ticket);
        options->on_failure(loop_index(loop, offset), status, loop->arg);
        ticket_release(&ticket);
    }
}

static void loop_end_early(struct loop *loop, uint64_t offset, bool is_stop)
{
    struct waiter *woken = NULL;
    lock_acquire(&loop->lock);
    loop->is_stopped |= is_stop;
    if (!is_stop)
        loop->lowest_break = MINIMUM(loop->lowest_break, offset);
    loop_lower_cutoff(loop, is_stop ? 0 : offset + 1, &woken);
    lock_release(&loop->lock);
    waiters_resume(woken);
}

NOINLINE void loop_note_status(struct loop *loop, uint64_t offset, int status, bool is_fatal)
{
    if (status_is_cancellation(status, loop->attempt.scope))
        loop_note_skipped(loop, offset);
    else if (status == WEIR_BREAK || status == WEIR_STOP)
        loop_end_early(loop, offset, status == WEIR_STOP || is_fatal);
    else
        loop_fail(loop, offset, status, is_fatal || !loop->options->keep_going);
}

NOINLINE void loop_note_skipped(struct loop *loop, uint64_t offset)
{
    lock_acquire(&loop->lock);
    loop->lowest_skipped = MINIMUM(loop->lowest_skipped, offset);
    lock_release(&loop->lock);
}

bool loop_await_pace(struct loop *loop, uint64_t offset)
{
    bool is_pacer = false, may_start = false;
    lock_acquire(&loop->lock);
    while (offset < loop_cutoff(loop) && !scope_verdict(loop->attempt.scope)) {
        is_pacer |= !loop->has_pacer;
        loop->has_pacer = true;
        if (is_pacer && (may_start = pace_try(&loop->pace)))
            break;
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_SLEEP, loop);
        (void)waiter_park_in(&waiter, &loop->paced, &loop->lock,
                             is_pacer ? loop->pace.next : WEIR_FOREVER);
        lock_acquire(&loop->lock);
        is_pacer |= waiter.result;
    }
    /* The post goes to the longest waiter, so that no lane's index is left behind. */
    struct waiter *successor = is_pacer ? waiters_claim_first(&loop->paced) : NULL;
    if (successor)
        successor->result = true;
    else if (is_pacer)
        loop->has_pacer = false;
    lock_release(&loop->lock);
    waiters_resume(successor);
    return may_start;
}

void loop_report_progress(struct loop *loop, uint64_t newly_done, bool is_last)
{
    struct ticket ticket;
    lock_acquire(&loop->lock);
    uint64_t done = loop->done += newly_done;
    bool is_due =
        is_last || (done < loop->total && clock_now() - loop->last_report >= PROGRESS_PERIOD);
    if (is_due) {
        /* None is due while this one runs, however long it takes. */
        loop->last_report = WEIR_FOREVER;
        ticket_take(&loop->ticket_lock, &ticket);
    }
    lock_release(&loop->lock);
    if (!is_due)
        return;
    loop_acquire_ticket(loop, &ticket);
    loop->options->on_progress(done, loop->total, loop->arg);
    ticket_release(&ticket);
    lock_acquire(&loop->lock);
    loop->last_report = clock_now();
    lock_release(&loop->lock);
}

void weir_cancel_loop_(void)
{
    scope_cancel(CONTAINER_OF(context_current(), struct ticket, context)->restored->scope);
}

void loop_finish_local(struct loop *loop, void *local)
{
    struct ticket ticket;
    ticket_take(&loop->ticket_lock, &ticket);
    loop_acquire_ticket(loop, &ticket);
    loop->options->local_finish(local, loop->arg);
    ticket_release(&ticket);
}

int loop_outcome(struct loop *loop, weir_for_result *result)
{
    bool has_break = loop->lowest_break != UINT64_MAX;
    bool is_cut_short = loop->lowest_skipped < loop_cutoff(loop);
    if (result) {
        result->completed = !has_break && !loop->is_stopped && !loop->failures && !is_cut_short;
        result->broke = has_break && !loop->is_stopped;
        result->lowest_break = result->broke ? loop_index(loop, loop->lowest_break) : 0;
        result->failures = loop->failures;
        result->failed_index = loop->failures ? loop_index(loop, loop->failed_index) : 0;
    }
    atomic_set(&loop->attempt.is_cut_short, is_cut_short, RELAXED);
    return attempt_outcome(&loop->attempt);
}
