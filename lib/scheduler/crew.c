/* crew.c: offers lanes, and counts them home. */
#include "scheduler/crew.h"

#include "scheduler/fork.h"
#include "scheduler/pool.h"

static void crew_announce(const struct context *context, bool is_deferred)
{
    weir_pool *pool = context->shelf->pool;
    if (is_deferred && !atomic_get(&pool->wants_watch, RELAXED))
        atomic_set(&pool->wants_watch, true, RELAXED);
    if (is_deferred && (idle_observe(&pool->idle) & IDLE_WATCHING))
        fork_wake_joiners(context->shelf, context->theft);
    else
        fork_announce(context->shelf, context->theft);
}

/* Takes back the offer, unless a thief has it. Needs the lock. */
static void crew_close(struct crew *crew)
{
    if (crew->offered_on && shelf_withdraw(crew->offered_on, &crew->offer))
        crew->helpers--;
    crew->offered_on = NULL;
    crew->is_closed = true;
}

/* Returns the new lane's index, or -1 if it came too late. */
static int crew_enlist(struct crew *crew)
{
    const struct context *context = context_current();
    lock_acquire(&crew->lock);
    int index = crew->is_closed ? -1 : crew->started++;
    bool offers = index >= 0 && crew->started < crew->limit, is_deferred = false;
    crew->offered_on = offers ? context->shelf : NULL;
    if (offers) {
        crew->helpers++;
        weir_time ripe_at =
            crew->started == crew->enough ? clock_rough() + LONGEST_RIPENING / 2 : 0;
        is_deferred = shelf_offer(context->shelf, &crew->offer, ripe_at);
    }
    lock_release(&crew->lock);
    if (offers)
        crew_announce(context, is_deferred);
    return index;
}

/* Returns whether the caller of crew_run is waiting for nobody else. */
static int crew_help(void *arg)
{
    struct crew *crew = arg;
    int index = crew_enlist(crew);
    if (index >= 0)
        crew->lane(crew, index);
    lock_acquire(&crew->lock);
    crew_close(crew);
    bool is_last = --crew->helpers == 0 && crew->is_joining;
    lock_release(&crew->lock);
    return is_last;
}

void crew_run(struct crew *crew, int limit, void (*lane)(struct crew *crew, int index),
              struct forecast forecast)
{
    struct context *context = context_current();
    atomic_set(&crew->join.state_, JOB_STOLEN, RELAXED);
    crew->is_alone = limit == 1;
    if (crew->is_alone) {
        lane(crew, 0);
        return;
    }
    atomic_set(&crew->join.links_[JOB_HINT], NULL, RELAXED);
    crew->offer.job.fn_ = crew_help;
    crew->offer.job.arg_ = crew;
    crew->offer.job.context_ = context;
    crew->offer.join = &crew->join;
    crew->offer.joiner = context->shelf->owner;
    crew->offer.was_taken = false;
    crew->lane = lane;
    atomic_set(&crew->lock.state, LOCK_FREE, RELAXED);
    crew->limit = limit;
    crew->enough = forecast.enough;
    crew->started = crew->helpers = 1;
    crew->is_closed = crew->is_joining = false;
    crew->offered_on = context->shelf;
    crew_announce(context, shelf_offer(context->shelf, &crew->offer, forecast.ripe_at));

    lane(crew, 0);

    /* The lane may have left the private path open for the sake of the offer alone. */
    forks_flush();
    if (crew->is_alone)
        return;
    lock_acquire(&crew->lock);
    crew_close(crew);
    bool joins = crew->is_joining = crew->helpers > 0;
    lock_release(&crew->lock);
    if (joins)
        join_wait(&crew->join);
}

bool crew_dismiss(struct crew *crew)
{
    /* A hint shows that a helper has come, and spares a look at the shelf. */
    if (!crew->is_alone && !atomic_get(&crew->join.links_[JOB_HINT], RELAXED))
        crew->is_alone = shelf_withdraw_untouched(context_current()->shelf, &crew->offer);
    return crew->is_alone;
}

void crew_hurry(void)
{
    const struct context *context = context_current();
    atomic_set(&context->shelf->ripe_at, 0, RELAXED);
    fork_announce(context->shelf, context->theft);
}
