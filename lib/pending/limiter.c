/* limiter.c: the backlog's order, and what each change of a limiter's state calls for. */
#include "pending/limiter.h"

#include "pending/node.h"

size_t limiter_headroom(struct limiter *limiter)
{
    /* Acquire: pairs with limiter_leave(), so a member's end comes before its successor's start. */
    size_t running = atomic_get(&limiter->running, FAULT_POINT(limiter_place, SEQ_CST));
    return limiter->limit - MINIMUM(FAULT_POINT(places_taken, running), limiter->limit);
}

static weir_task *task_of_rank(struct timer *rank)
{
    return rank ? CONTAINER_OF(rank, struct node_rank, timer)->task : NULL;
}

static bool task_comes_before(const weir_task *task, const weir_task *other)
{
    return (int32_t)(task->work.order - other->work.order) < 0;
}

weir_task *limiter_first(struct limiter *limiter)
{
    weir_task *pending = task_of_link(limiter->pending.first);
    weir_task *ready = task_of_rank(timers_first(&limiter->ready));
    return ready && (!pending || task_comes_before(ready, pending)) ? ready : pending;
}

void limiter_lock_in_order(struct limiter *limiter)
{
    struct list merged = {0};
    limiter_lock_whole(limiter);
    for (weir_task *task; timers_first(&limiter->ready) && (task = limiter_first(limiter));) {
        limiter_remove(limiter, task);
        limiter->queued++;
        task->is_pending = true;
        list_append(&merged, &task->work.link);
    }
    list_splice(&merged, &limiter->pending);
    limiter->pending = merged;
}

bool limiter_has_room(struct limiter *limiter)
{
    if (limiter->queued < limiter->backlog)
        return true;
    /* With a rate and no backlog, the spawner that gets the one place then waits for the rate. */
    if (limiter->pace.interval)
        return limiter->queued == 0 && limiter_headroom(limiter) > 0;
    /* Without a rate, a member that has a place under the limit is as good as started. */
    return limiter->queued - limiter->backlog < limiter_headroom(limiter);
}

static bool limiter_serves_spawner(struct limiter *limiter)
{
    return limiter_has_spawners(limiter) &&
           (limiter->spawner_is_patient ? limiter->queued <= limiter->backlog / 2
                                        : limiter_has_room(limiter));
}

void limiter_remove(struct limiter *limiter, weir_task *task)
{
    struct node_rank *rank = task->node ? node_rank(task->node) : NULL;
    if (rank && rank->timer.place != TIMER_UNSET)
        timers_remove(&limiter->ready, &rank->timer);
    else
        list_remove(&limiter->pending, &task->work.link);
    task->is_pending = false;
    limiter->queued--;
    if (!limiter->pending.first)
        limiter_merge_arrivals(limiter, true);
}

static void limiter_remove_to(struct limiter *limiter, weir_task *task, struct list *list)
{
    limiter_remove(limiter, task);
    list_append(list, &task->work.link);
}

void limiter_aim_starter(struct limiter *limiter)
{
    const struct work *first = &limiter_first(limiter)->work;
    limiter->starter.fn = first->fn;
    limiter->starter.depth = first->depth;
    limiter->starter.order = 0;
    limiter->starter.shares_thread = first->shares_thread;
    atomic_set(&limiter->starter.priority, (signed char)work_priority(first), RELAXED);
}

/* Returns the waiters that have nothing more to wait for. */
static struct waiter *limiter_claim_waiters(struct limiter *limiter)
{
    struct waiter *woken = NULL;
    for (struct waiter *spawner; limiter_serves_spawner(limiter) &&
                                 ((spawner = waiters_claim_first(&limiter->inside_spawners)) ||
                                  (spawner = waiters_claim_first(&limiter->spawners)));) {
        limiter->queued++;
        waiter_chain(&woken, spawner);
    }
    if (!limiter_first(limiter))
        waiters_claim_all(&limiter->pacer, 0, &woken);
    return woken;
}

void limiter_unlock_and_discard(weir_group *group, struct list *removed)
{
    struct limiter *limiter = &group->limiter;
    weir_pool *pool = group->options.pool;
    while (limiter_first(limiter) && UNLIKELY(scope_verdict(group->scope)))
        limiter_remove_to(limiter, limiter_first(limiter), removed);
    struct waiter *woken = limiter_claim_waiters(limiter);
    bool sends_starter = limiter_first(limiter) && !atomic_get(&limiter->starter_is_out, RELAXED) &&
                         limiter_headroom(limiter) > 0;
    struct pool_thread *self = pool_current_thread(pool);
    /* The tasks' permits keep the pool alive only until they are enqueued. */
    bool holds_pool = !self && (sends_starter || removed->first);
    if (holds_pool)
        pool_call_begin(pool);
    if (sends_starter) {
        atomic_set(&limiter->starter_is_out, true, RELAXED);
        limiter_aim_starter(limiter);
        wait_group_add(&group->wait_group, self ? &self->executor.batch : NULL);
    }
    lock_release(&limiter->lock);

    waiters_resume(woken);
    if (sends_starter)
        work_enqueue(pool, &limiter->starter);
    for (struct link *link; (link = list_take(removed));)
        work_discard(pool, &task_of_link(link)->work);
    if (holds_pool)
        pool_call_end(pool);
}

void limiter_unlock(weir_group *group)
{
    struct limiter *limiter = &group->limiter;
    /* The usual case: the starter will see to everything. */
    if (LIKELY(atomic_get(&limiter->starter_is_out, RELAXED) && !limiter->pacer.first &&
               !limiter_serves_spawner(limiter) && !scope_verdict(group->scope)))
        lock_release(&limiter->lock);
    else
        limiter_unlock_and_discard(group, &(struct list){0});
}

static size_t limit_of_option(int limit)
{
    return (size_t)(limit ? limit : WEIR_UNBOUNDED);
}

void limiter_init(weir_group *group)
{
    const weir_group_options *options = &group->options;
    group->has_limiter = limit_of_option(options->limit) != WEIR_UNBOUNDED ||
                         pace_at_rate(options->rate).interval > 0;
    if (!group->has_limiter)
        return;
    group->limiter = (struct limiter){
        .limit = limit_of_option(options->limit),
        .backlog = (size_t)(options->backlog ? MAXIMUM(options->backlog, FAULT_POINT(no_backlog, 0))
                                             : DEFAULT_BACKLOG),
        .pace = pace_at_rate(options->rate),
        .starter = {.run = limiter_run_starter, .wait_group = &group->wait_group},
    };
}

void limiter_set_limit(weir_group *group, int limit)
{
    struct limiter *limiter = &group->limiter;
    limiter_lock_whole(limiter);
    limiter->limit = limit_of_option(limit);
    /* While any is held the pool is alive, and too many may be held now. */
    if (limiter->held_places > limiter->limit / 2)
        overdrafts_wake(group->options.pool, true);
    limiter_unlock(group);
}

void limiter_set_rate(weir_group *group, double rate)
{
    struct limiter *limiter = &group->limiter;
    struct waiter *woken = NULL;
    limiter_lock_whole(limiter);
    pace_change_rate(&limiter->pace, rate);
    waiters_claim_all(&limiter->pacer, 0, &woken);
    waiters_claim_all(&limiter->paced_spawners, 0, &woken);
    limiter_unlock(group);
    waiters_resume(woken);
}

bool limiter_review_stand_in(struct work *stand_in)
{
    struct limiter *limiter = &work_group(stand_in)->limiter;
    limiter_lock_whole(limiter);
    weir_task *first = limiter_first(limiter);
    if (first)
        atomic_set(&stand_in->priority, (signed char)work_priority(&first->work), RELAXED);
    lock_release(&limiter->lock);
    return first != NULL;
}

void limiter_evict(weir_group *group, weir_task *task)
{
    struct list evicted = {0};
    limiter_lock_whole(&group->limiter);
    if (task && task->is_pending)
        limiter_remove_to(&group->limiter, task, &evicted);
    limiter_unlock_and_discard(group, &evicted);
}

void limiter_enter_unreserved(weir_group *group, weir_task *task)
{
    struct limiter *limiter = &group->limiter;
    struct list evicted = {0};
    limiter_lock_whole(limiter);
    /* Whoever cancelled it may have looked for it here a moment ago. */
    if (UNLIKELY(scope_verdict(task->scope))) {
        list_append(&evicted, &task->work.link);
    } else {
        limiter->queued++;
        task->is_pending = true;
        limiter->latest_order += (int32_t)(task->work.order - (uint32_t)limiter->latest_order);
        timers_add(&limiter->ready, &node_rank(task->node)->timer, limiter->latest_order);
    }
    limiter_unlock_and_discard(group, &evicted);
}
