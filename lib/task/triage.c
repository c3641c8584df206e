/* triage.c: see triage.h. */
#include "task/triage.h"

#include "monitor/freeze.h"
#include "pending/limiter.h"
#include "pending/node.h"
#include "pool/triage_due.h"
#include "queue/urgency.h"
#include "task/census.h"
#include "task/task_run.h"
#include "workers/queues.h"

struct triage_pass {
    weir_pool *pool;
    struct census census;
    weir_time next_deadline;
    bool has_unqueued, has_needs;
};

/* ---- What urgent work needs ---- */

static bool waiter_is_urgent(const struct waiter *waiter)
{
    return waiter->activity && waiter->activity->work &&
           work_priority(waiter->activity->work) == WEIR_HIGH;
}

static bool waiters_are_urgent(const struct list *waiters)
{
    struct link *link = waiters->first;
    while (link && !waiter_is_urgent(waiter_of_link(link)))
        link = link->next;
    return link != NULL;
}

static bool task_has_urgent_waiter(weir_task *task)
{
    weir_group *group = task_group(task);
    bool is_urgent = false;
    if (group) {
        lock_acquire(&group->wait_group.lock);
        is_urgent = waiters_are_urgent(&group->wait_group.waiters);
        lock_release(&group->wait_group.lock);
    }
    if (task->has_handle) {
        lock_acquire(&task->lock);
        is_urgent |= waiters_are_urgent(&task->waiters);
        lock_release(&task->lock);
    }
    return is_urgent;
}

/* Returns whether that has changed its priority. */
static bool triage_set_needed(struct triage_pass *triage, weir_task *task, bool is_needed)
{
    weir_priority priority =
        FAULT_POINT(urgency, is_needed) ? WEIR_HIGH : (weir_priority)task->own_priority;
    triage->has_needs |= is_needed;
    if (priority == work_priority(&task->work))
        return false;
    atomic_set(&task->work.priority, (signed char)priority, RELAXED);
    if (task->node)
        node_set_urgent(task->node, priority == WEIR_HIGH);
    return true;
}

static bool triage_update_entry(struct triage_pass *triage, struct entry *entry)
{
    if (!entry->task)
        return false;
    const struct dependency *dependencies = triage->census.dependencies + entry->first_dependency;
    bool is_needed = (entry->joiner && job_priority(entry->joiner) == WEIR_HIGH) ||
                     task_has_urgent_waiter(entry->task);
    for (size_t index = 0; index < entry->dependency_count; index++)
        is_needed |= node_is_urgent(dependencies[index].successor);
    return triage_set_needed(triage, entry->task, is_needed);
}

/* Held tasks are listed after their predecessors, so the first pass runs backwards. */
static void triage_spread_urgency(struct triage_pass *triage)
{
    struct census *census = &triage->census;
    bool has_changed = true;
    for (int pass = 0; has_changed && pass < TRIAGE_MOST_PASSES; pass++) {
        has_changed = false;
        for (size_t step = 0; step < census->count; step++)
            has_changed |= triage_update_entry(
                triage, &census->entries[pass % 2 ? step : census->count - 1 - step]);
    }
    triage->has_needs |= has_changed;
    if (triage->has_needs)
        urgency_note(&triage->pool->scheduler.urgent, URGENT_FORKS);
}

/* ---- Moving tasks ---- */

/* Returns whether it is cancelled. The census has left out members that nothing else leads to. */
static bool triage_review_task(struct triage_pass *triage, weir_task *task)
{
    if (!task->has_handle && !task->node)
        (void)triage_set_needed(triage, task, task_has_urgent_waiter(task));
    if (scope_verdict(task->scope))
        return true;
    triage->next_deadline = MINIMUM(triage->next_deadline, task->scope->deadline);
    return false;
}

/* Members start in order, so one that is needed needs all those before it. */
static void triage_backlog(struct triage_pass *triage, weir_group *group)
{
    struct limiter *limiter = &group->limiter;
    struct list evicted = {0};
    bool is_needed = false;
    limiter_lock_in_order(limiter);
    for (struct link *link = limiter->pending.last, *previous; link; link = previous) {
        weir_task *task = task_of_link(link);
        previous = link->previous;
        if (triage_review_task(triage, task)) {
            limiter_remove(limiter, task);
            list_prepend(&evicted, link);
            continue;
        }
        is_needed |= work_priority(&task->work) > task->own_priority;
        if (is_needed)
            (void)triage_set_needed(triage, task, true);
        triage->has_unqueued = true;
        atomic_set(&limiter->starter.priority, (signed char)work_priority(&task->work), RELAXED);
    }
    limiter_unlock_and_discard(group, &evicted);
}

/* Returns the injector for work that is in a queue of this kind, which may be the same. */
static enum injector_kind triage_sort_work(struct work *work, enum injector_kind kind, void *arg)
{
    bool is_cancelled = work->run == task_run ? triage_review_task(arg, task_of_work(work))
                                              : work->wait_group && !limiter_review_stand_in(work);
    if (FAULT_POINT(discard_cancelled, is_cancelled) || kind == INJECTOR_CANCELLED)
        return INJECTOR_CANCELLED;
    weir_priority priority = work_priority(work);
    bool is_misplaced =
        kind != INJECTOR_THREADLESS && (priority == WEIR_HIGH) != (kind == INJECTOR_HIGH);
    return is_misplaced ? injector_above((int)priority - 1) : kind;
}

static void triage_frozen_pool(struct triage_pass *triage)
{
    struct census *census = &triage->census;
    triage_spread_urgency(triage);
    for (struct entry *entry = census->entries; entry < census->entries + census->count; entry++) {
        if (entry->state != ENTRY_HELD)
            continue;
        triage->has_unqueued = true;
        if (triage_review_task(triage, entry->task))
            FAULT_POINT(evict, node_evict(entry->node));
    }
    for (size_t index = 0; index < census->limited_count; index++)
        triage_backlog(triage, census->limited[index]);
    scheduler_sort_queued(&triage->pool->scheduler, triage_sort_work, triage);
}

/* False if it must be tried again. */
static bool triage_pool(weir_pool *pool)
{
    struct triage_pass triage = {
        .pool = pool, .census.skips_plain_members = true, .next_deadline = WEIR_FOREVER};
    bool is_done = scheduler_freeze(&pool->scheduler) && census_collect(&triage.census, pool);
    if (is_done)
        triage_frozen_pool(&triage);
    scheduler_thaw(&pool->scheduler);
    census_destroy(&triage.census);
    triage_by(pool, triage.next_deadline);
    if (triage.has_unqueued || !is_done)
        atomic_set(&pool->triage.may_have_unqueued, true, RELAXED);
    if (triage.has_needs || !is_done)
        atomic_set(&pool->scheduler.may_have_needs, true, RELAXED);
    return is_done;
}

/* ---- When to triage ---- */

static void triage_forget(struct triage *triage)
{
    triage->cancels = cancels_so_far();
    atomic_set(&triage->due, WEIR_FOREVER, RELAXED);
    atomic_fence(); /* pairs with triage_by() and triage_note_unqueued() */
}

static bool triage_is_wanted(weir_pool *pool, weir_time now)
{
    struct triage *triage = &pool->triage;
    struct scheduler *scheduler = &pool->scheduler;
    if (triage->cancels != cancels_so_far() || atomic_get(&triage->due, SEQ_CST) <= now) {
        triage_forget(triage);
        triage->has_cancellation = true;
    }
    triage->has_cancellation &= atomic_get(&triage->may_have_unqueued, SEQ_CST) ||
                                scheduler_has_task_above(scheduler, WEIR_LOW - 1) ||
                                !deque_is_empty(&scheduler->injectors[INJECTOR_THREADLESS]);
    return triage->has_cancellation ||
           (atomic_get(&scheduler->may_have_needs, RELAXED) && scheduler_has_work(scheduler));
}

weir_time triage_review(weir_pool *pool)
{
    struct triage *triage = &pool->triage;
    /* Queued tasks keep the monitor awake in any case. */
    thread_listen_for_cancels(current_thread, atomic_get(&triage->may_have_unqueued, SEQ_CST));
    weir_time now = clock_now();
    if (!triage_is_wanted(pool, now)) {
        triage->planned = 0;
        return atomic_get(&triage->due, SEQ_CST);
    }
    if (!triage->planned)
        triage->planned = MAXIMUM(now + TRIAGE_DELAY, triage->rested);
    if (now < triage->planned)
        return triage->planned;
    atomic_set(&triage->may_have_unqueued, false, RELAXED);
    atomic_set(&pool->scheduler.may_have_needs, false, RELAXED);
    triage_forget(triage);
    int monitor = thread_os_id(current_thread);
    weir_time cpu_time = vitals_cpu_time(monitor);
    triage->has_cancellation = !triage_pool(pool);
    triage->planned = 0;
    triage->rested = clock_now() + TRIAGE_REST * (vitals_cpu_time(monitor) - cpu_time);
    return now;
}
