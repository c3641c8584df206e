/* group.c: a group's life, and its outcome. */
#include "task/group.h"

#include "pending/limiter.h"
#include "pending/use_table.h"
#include "wait/token.h"

static void group_free_memory(weir_group *group)
{
    block_free_in_class(group, block_class_for(sizeof *group));
}

int weir_group_create(weir_group **group, const weir_group_options *options)
{
    static const weir_group_options defaults;
    if (!group)
        return -EINVAL;
    *group = NULL;
    options = options ? options : &defaults;
    if (options->limit < 0 || options->backlog < WEIR_NONE || !rate_is_valid(options->rate) ||
        (options->first_success && options->first_to_end))
        return -EINVAL;
    weir_pool *pool = options->pool;
    int status = token_is_inherited(options->token) ? -ESTALE : pool_resolve(&pool);
    if (status)
        return status;

    const struct context *context = context_read();
    weir_group *made = block_allocate_sized(sizeof *made);
    if (!made)
        return -ENOMEM;
    struct scope *scope = scope_create(context->scope, options->timeout, options->token);
    if (!scope) {
        group_free_memory(made);
        return -ENOMEM;
    }
    *made = (weir_group){.options = *options, .scope = scope, .generation = process_generation};
    made->options.pool = pool;
    made->is_race = options->first_success || options->first_to_end;
    limiter_init(made);
    if (made->limiter.limit != WEIR_UNBOUNDED)
        made->lineage = LINEAGE_OF_LIMITED_MEMBER;
    *group = made;
    return 0;
}

/* Whether a cancellation must fetch its members from where they wait to start. */
static bool group_needs_evictions(weir_group *group)
{
    return group->has_limiter || atomic_get(&group->has_had_outside_waits, SEQ_CST);
}

static void group_evict(weir_group *group)
{
    if (group->has_limiter)
        limiter_evict(group, NULL);
    /* A canceller sets its flag and then reads this one. A submitter does the reverse. */
    if (atomic_get(&group->has_had_outside_waits, SEQ_CST))
        group_evict_outside_waits(group);
}

void weir_group_cancel(weir_group *group)
{
    if (!group || group->generation != process_generation)
        return;
    /* Its owner may destroy it the moment the last member sees this. */
    wait_group_add(&group->wait_group, NULL);
    scope_cancel(group->scope);
    group_evict(group);
    wait_group_subtract(&group->wait_group, 1);
}

static void group_note_cut_short(weir_group *group, int verdict)
{
    lock_acquire(&group->wait_group.lock);
    group->cut_short = verdict;
    lock_release(&group->wait_group.lock);
}

int group_check_open(weir_group *group)
{
    int verdict = scope_verdict(group->scope);
    if (LIKELY(!verdict))
        return 0;
    group_note_cut_short(group, verdict);
    return -ECANCELED;
}

static void group_fail(weir_group *group, weir_task *member, int status)
{
    const weir_group_options *options = &group->options;
    struct ticket ticket;
    lock_acquire(&group->wait_group.lock);
    if (!group->failure)
        group->failure = status;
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
        group->winning_status = status;
    group->is_won = true;
    lock_release(&group->wait_group.lock);
    if (is_first)
        weir_group_cancel(group);
}

NOINLINE void group_record(weir_group *group, weir_task *member, int status)
{
    if (status == -ECANCELED && scope_verdict(member->scope)) {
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

/* Call with the wait group's lock held; it is held again on return. */
static void group_await_members(weir_group *group)
{
    struct wait_group *wait_group = &group->wait_group;
    bool has_evicted = false;
    while (!wait_group_is_empty(wait_group)) {
        struct waiter waiter;
        waiter_init(&waiter, WAIT_GROUP, group);
        waiter.awaited = wait_group;
        /* A deadline or a token tells nobody, so the waiter evicts the members for them. */
        waiter.scopes[0] = !has_evicted && group_needs_evictions(group) ? group->scope : NULL;
        int outcome =
            waiter_park_in(&waiter, &wait_group->waiters, &wait_group->lock, WEIR_FOREVER);
        if (outcome)
            group_evict(group);
        has_evicted |= outcome != 0;
        lock_acquire(&wait_group->lock);
        if (outcome == 0 && waiter.result == 0)
            return;
    }
}

/* A race without keep_going keeps its first failure, to return if nothing ever wins. */
static bool group_starts_afresh(weir_group *group)
{
    return (group->options.keep_going || !group->failure) && !scope_verdict(group->scope);
}

static int group_outcome(weir_group *group, unsigned first_round)
{
    int failure = group->failure;
    if (!failure && group->round != first_round)
        failure = group->round_failure;
    int skipped = group->has_skipped ? -ECANCELED : 0;
    if ((group->failure || skipped) && group_starts_afresh(group)) {
        group->round++;
        group->round_failure = group->failure ? group->failure : skipped;
        group->failure = 0;
        group->has_skipped = false;
    }
    return group->is_won      ? group->winning_status
           : failure          ? failure
           : group->cut_short ? group->cut_short
                              : skipped;
}

static int group_check_waitable(weir_group *group)
{
    if (!group)
        return -EINVAL;
    if (group->generation != process_generation)
        return -ESTALE;
    const struct activity *activity = context_read()->activity;
    return activity && activity->work && activity->work->wait_group == &group->wait_group ? -EDEADLK
                                                                                          : 0;
}

/* Needs the wait group's lock, and releases it. Returns whether the caller must free the group. */
static bool group_leave(weir_group *group)
{
    bool is_last = --group->visitors == 0 && group->is_destroyed;
    lock_release(&group->wait_group.lock);
    return is_last;
}

static int group_finish(weir_group *group, bool destroys)
{
    int status = group_check_waitable(group);
    if (status)
        return status;
    lock_acquire(&group->wait_group.lock);
    unsigned first_round = group->round;
    group->visitors++;
    group_await_members(group);
    while (destroys && !wait_group_is_empty(&group->wait_group))
        group_await_members(group);
    status = group_outcome(group, first_round);
    use_table_forget_ended(&group->use_table);
    group->is_destroyed |= destroys;
    if (group_leave(group)) {
        scope_retire(group->scope);
        group_free_memory(group);
    }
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
