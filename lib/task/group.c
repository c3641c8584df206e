/* group.c: the calls on a group, and its outcome. */
#include "task/group.h"

#include "joining/joining.h"
#include "pending/limiter.h"
#include "pending/use_table.h"
#include "pool/triage_due.h"
#include "task/failure.h"
#include "wait/token.h"

static int group_check(const weir_group *group)
{
    return !group ? -EINVAL : group->generation != process_generation ? -ESTALE : 0;
}

/* Needs the wait group's lock, and releases it. */
static void group_let_go(weir_group *group)
{
    bool is_last = --group->users == 0 && group->is_destroyed;
    lock_release(&group->wait_group.lock);
    if (is_last) {
        scope_retire(group->scope);
        group_free_memory(group);
    }
}

/* Its owner may destroy it the moment that a change lets the last member end. */
static void group_begin_change(weir_group *group)
{
    lock_acquire(&group->wait_group.lock);
    group->users++;
    lock_release(&group->wait_group.lock);
}

static void group_end_change(weir_group *group)
{
    lock_acquire(&group->wait_group.lock);
    group_let_go(group);
}

void weir_group_cancel(weir_group *group)
{
    if (group_check(group))
        return;
    group_begin_change(group);
    scope_cancel(group->scope);
    /* A triage would find these too, a little later. */
    if (group->has_limiter)
        limiter_evict(group, NULL);
    group_end_change(group);
}

int weir_group_set_limit(weir_group *group, int limit)
{
    int status = group_check(group);
    if (status || limit < 0 || !group->has_limiter)
        return status ? status : -EINVAL;
    group_begin_change(group);
    limiter_set_limit(group, limit);
    group_end_change(group);
    return 0;
}

int weir_group_set_rate(weir_group *group, double rate)
{
    int status = group_check(group);
    if (status || !rate_is_valid(rate) || !group->has_limiter)
        return status ? status : -EINVAL;
    group_begin_change(group);
    limiter_set_rate(group, rate);
    group_end_change(group);
    return 0;
}

int group_check_open(weir_group *group)
{
    int verdict = scope_verdict(group->scope);
    if (LIKELY(!verdict))
        return 0;
    lock_acquire(&group->wait_group.lock);
    group->cut_short = verdict;
    lock_release(&group->wait_group.lock);
    return -ECANCELED;
}

static void group_fail(weir_group *group, weir_task *member, int status)
{
    const weir_group_options *options = &group->options;
    struct ticket ticket;
    lock_acquire(&group->wait_group.lock);
    /* It is cancelled outside the lock, which every member needs as it ends. */
    (void)failure_record(&group->failure, status, NULL);
    if (options->on_failure)
        ticket_take(&group->ticket_lock, &ticket);
    lock_release(&group->wait_group.lock);
    if (!options->keep_going && !group->is_race)
        weir_group_cancel(group);
    if (options->on_failure) {
        /* The failure has cancelled the group, and should not cancel its own report. */
        ticket_acquire(&ticket, group->scope->parent, NULL);
        options->on_failure(member->arg, status, options->arg);
        ticket_release(&ticket);
    }
}

static void group_win(weir_group *group, int status)
{
    lock_acquire(&group->wait_group.lock);
    bool is_first = !group->is_won;
    if (is_first)
        group->winning_status = FAULT_POINT(winning_status, status);
    group->is_won = true;
    lock_release(&group->wait_group.lock);
    if (is_first)
        weir_group_cancel(group);
}

NOINLINE void group_record(weir_group *group, weir_task *member, int status)
{
    if (status_is_cancellation(status, member->scope)) {
        /* One that was cancelled alone, through its handle, leaves the group as it was. */
        (void)group_check_open(group);
    } else if (member->is_doomed) {
        lock_acquire(&group->wait_group.lock);
        group->has_skipped = true;
        lock_release(&group->wait_group.lock);
    } else {
        if (status == 0 || group->options.first_to_end)
            group_win(group, status);
        if (status)
            group_fail(group, member, status);
    }
}

/* These two need the wait group's lock, which is held again on return. While the group has members,
 * one of the pool's threads has yet to end. The first is true if the wait is over. */
static bool group_run_members(weir_group *group)
{
    weir_pool *pool = group->options.pool;
    bool is_outside = !pool_current_thread(pool);
    if (wait_group_is_empty(&group->wait_group) || (is_outside && !pool_call_try_begin(pool)))
        return false;
    lock_release(&group->wait_group.lock);
    bool has_waited = joining_run_members(&pool->scheduler, &group->wait_group, group);
    if (is_outside)
        pool_call_end(pool);
    lock_acquire(&group->wait_group.lock);
    return has_waited;
}

static void group_await_members(weir_group *group)
{
    struct wait_group *wait_group = &group->wait_group;
    if (group_run_members(group) || wait_group_is_empty(wait_group))
        return;
    struct waiter waiter;
    waiter_init(&waiter, WAIT_GROUP, group);
    scheduler_note_wait(&group->options.pool->scheduler);
    (void)waiter_park_in(&waiter, &wait_group->waiters, &wait_group->lock, WEIR_FOREVER);
    lock_acquire(&wait_group->lock);
}

/* A race without keep_going keeps its first failure, to return if nothing ever wins. */
static bool group_starts_afresh(weir_group *group, int failure)
{
    return (group->options.keep_going || !failure) && !scope_verdict(group->scope);
}

static int group_outcome(weir_group *group, unsigned first_round)
{
    int in_round = atomic_get(&group->failure, RELAXED), failure = in_round;
    if (!failure && group->round != first_round)
        failure = group->round_failure;
    int skipped = group->has_skipped ? -ECANCELED : 0;
    if ((in_round || skipped) && group_starts_afresh(group, in_round)) {
        group->round++;
        group->round_failure = in_round ? in_round : skipped;
        atomic_set(&group->failure, 0, RELAXED);
        group->has_skipped = false;
    }
    return group->is_won      ? group->winning_status
           : failure          ? failure
           : group->cut_short ? group->cut_short
                              : skipped;
}

/* The wait group of the task that the calling code is part of, or NULL. */
static struct wait_group *callers_wait_group(void)
{
    const struct activity *activity = context_read()->activity;
    return activity && activity->work ? activity->work->wait_group : NULL;
}

static int group_finish(weir_group *group, bool destroys)
{
    int status = group_check(group);
    if (status || callers_wait_group() == &group->wait_group)
        return status ? status : -EDEADLK;
    lock_acquire(&group->wait_group.lock);
    if (UNLIKELY(context_is_in_hook_of(context_read(), group->options.pool)) &&
        !wait_group_is_empty(&group->wait_group)) {
        lock_release(&group->wait_group.lock);
        return -EDEADLK;
    }
    /* Release: pairs with wait_group_awaited_by(). */
    if (destroys)
        atomic_set(&group->wait_group.awaited_by, callers_wait_group(), RELEASE);
    unsigned first_round = group->round;
    group->users++;
    group_await_members(group);
    while (destroys && !wait_group_is_empty(&group->wait_group))
        group_await_members(group);
    status = group_outcome(group, first_round);
    use_table_forget_ended(&group->use_table);
    group->is_destroyed |= destroys;
    group_let_go(group);
    return status;
}

int weir_group_wait(weir_group *group)
{
    return group_finish(group, false);
}

int weir_group_destroy(weir_group *group)
{
    return group_finish(group, true);
}
