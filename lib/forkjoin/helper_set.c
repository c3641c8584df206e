/* helper_set.c: offers lanes, and counts them home. */
#include "forkjoin/helper_set.h"

#include "forkjoin/domain.h"
#include "forkjoin/fork.h"

static void helper_set_announce(const struct context *context, bool is_deferred)
{
    struct idle *idle = context->fork_queue->domain->idle;
    if (is_deferred && !atomic_get(&idle->wants_watch, RELAXED))
        atomic_set(&idle->wants_watch, true, RELAXED);
    if (is_deferred && (idle_observe(idle) & IDLE_WATCHING))
        fork_wake_joiners(context->fork_queue, context->theft);
    else
        fork_announce(context->fork_queue, context->theft);
}

/* Takes back the offer, unless a thief has it. Needs the lock. */
static void helper_set_close(struct helper_set *helper_set)
{
    if (helper_set->offered_on && fork_queue_withdraw(helper_set->offered_on, &helper_set->offer))
        helper_set->helpers--;
    helper_set->offered_on = NULL;
    helper_set->is_closed = true;
}

/* Returns the new lane's index, or -1 if it came too late. */
static int helper_set_enlist(struct helper_set *helper_set)
{
    const struct context *context = context_current();
    lock_acquire(&helper_set->lock);
    int index = helper_set->is_closed ? -1 : helper_set->started++;
    bool offers = index >= 0 && helper_set->started < helper_set->limit, is_deferred = false;
    helper_set->offered_on = offers ? context->fork_queue : NULL;
    if (offers) {
        helper_set->helpers++;
        weir_time ripe_at =
            helper_set->started == helper_set->enough ? clock_rough() + LONGEST_RIPENING / 2 : 0;
        is_deferred = fork_queue_offer(context->fork_queue, &helper_set->offer, ripe_at);
    }
    lock_release(&helper_set->lock);
    if (offers)
        helper_set_announce(context, is_deferred);
    return index;
}

/* Returns whether the caller of helper_set_run is waiting for nobody else. */
static int helper_set_help(void *arg)
{
    struct helper_set *helper_set = arg;
    int index = helper_set_enlist(helper_set);
    if (index >= 0)
        helper_set->lane(helper_set, index);
    lock_acquire(&helper_set->lock);
    helper_set_close(helper_set);
    bool is_last = --helper_set->helpers == 0 && helper_set->is_joining;
    lock_release(&helper_set->lock);
    return is_last;
}

void helper_set_run(struct helper_set *helper_set, int limit,
                    void (*lane)(struct helper_set *helper_set, int index),
                    struct forecast forecast)
{
    struct context *context = context_current();
    atomic_set(&helper_set->join.state_, JOB_STOLEN, RELAXED);
    helper_set->is_alone = limit == 1;
    if (helper_set->is_alone) {
        lane(helper_set, 0);
        return;
    }
    atomic_set(&helper_set->join.links_[JOB_HINT], NULL, RELAXED);
    helper_set->offer.job.fn_ = helper_set_help;
    helper_set->offer.job.arg_ = helper_set;
    helper_set->offer.job.context_ = context;
    helper_set->offer.join = &helper_set->join;
    helper_set->offer.joiner = context->fork_queue->owner;
    helper_set->offer.was_taken = false;
    helper_set->lane = lane;
    atomic_set(&helper_set->lock.state, LOCK_FREE, RELAXED);
    helper_set->limit = limit;
    helper_set->enough = forecast.enough;
    helper_set->started = helper_set->helpers = 1;
    helper_set->is_closed = helper_set->is_joining = false;
    helper_set->offered_on = context->fork_queue;
    helper_set_announce(
        context, fork_queue_offer(context->fork_queue, &helper_set->offer, forecast.ripe_at));

    lane(helper_set, 0);

    /* The lane may have left the private path open for the sake of the offer alone. */
    forks_flush();
    if (helper_set->is_alone)
        return;
    lock_acquire(&helper_set->lock);
    helper_set_close(helper_set);
    bool joins = helper_set->is_joining = helper_set->helpers > 0;
    lock_release(&helper_set->lock);
    if (joins)
        join_wait(&helper_set->join);
}

bool helper_set_dismiss(struct helper_set *helper_set)
{
    /* A hint shows that a helper has come, and spares a look at the fork queue. */
    if (!helper_set->is_alone && !atomic_get(&helper_set->join.links_[JOB_HINT], RELAXED))
        helper_set->is_alone =
            fork_queue_withdraw_untouched(context_current()->fork_queue, &helper_set->offer);
    return helper_set->is_alone;
}

void helper_set_hurry(void)
{
    const struct context *context = context_current();
    atomic_set(&context->fork_queue->ripe_at, 0, RELAXED);
    fork_announce(context->fork_queue, context->theft);
}
