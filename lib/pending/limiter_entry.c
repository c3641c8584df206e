/* limiter_entry.c: how spawners get a place in the backlog. */
#include "pending/limiter.h"

void limiter_merge_arrivals(struct limiter *limiter, bool may_stay_open)
{
    struct arrivals *arrivals = &limiter->arrivals;
    if (!limiter->arrivals_are_open)
        return;
    lock_acquire(&arrivals->lock);
    limiter->arrivals_are_open = may_stay_open && arrivals->tasks.first;
    list_splice(&limiter->pending, &arrivals->tasks);
    if (!limiter->arrivals_are_open) {
        limiter->queued -= arrivals->places;
        arrivals->places = 0;
    }
    lock_release(&arrivals->lock);
}

void limiter_lock_whole(struct limiter *limiter)
{
    lock_acquire(&limiter->lock);
    limiter_merge_arrivals(limiter, false);
}

static void limiter_open_arrivals(struct limiter *limiter)
{
    if (limiter->queued < STREAM_LENGTH || limiter->queued >= limiter->backlog)
        return;
    lock_acquire(&limiter->arrivals.lock);
    limiter->arrivals.places = limiter->backlog - limiter->queued;
    lock_release(&limiter->arrivals.lock);
    limiter->queued = limiter->backlog;
    limiter->arrivals_are_open = true;
}

static bool arrivals_try_enter(struct arrivals *arrivals, weir_task *task)
{
    lock_acquire(&arrivals->lock);
    bool has_place = arrivals->places > 0;
    if (has_place) {
        arrivals->places--;
        task->is_pending = true;
        list_append(&arrivals->tasks, &task->work.link);
    }
    lock_release(&arrivals->lock);
    return has_place;
}

/* Needs the lock, and releases it. WAITER_UNCLAIMED: try again, without patience. */
static int limiter_await_place(weir_group *group, const struct patience *patience,
                               bool may_be_patient)
{
    struct limiter *limiter = &group->limiter;
    weir_time deadline = patience->deadline;
    if (deadline == 0 ||
        (deadline == WEIR_FOREVER && context_is_in_hook_of(context_read(), group->options.pool))) {
        lock_release(&limiter->lock);
        return deadline == 0 ? -EAGAIN : -EDEADLK;
    }
    bool is_patient = may_be_patient && !limiter_has_spawners(limiter) &&
                      deadline == WEIR_FOREVER && limiter->backlog >= STREAM_LENGTH;
    limiter->spawner_is_patient = is_patient;
    struct waiter waiter;
    waiter_init_cancellable(&waiter, WAIT_BACKLOG, group);
    waiter.scopes[1] = group->scope;
    struct list *queue = patience->goes_first ? &limiter->inside_spawners : &limiter->spawners;
    if (is_patient)
        deadline = deadline_after(SUBMITTER_NAP);
    int status = patience->is_insider ? overdraft_park_in(group->options.pool, &waiter, queue,
                                                          &limiter->lock, deadline)
                                      : waiter_park_in(&waiter, queue, &limiter->lock, deadline);
    return is_patient && status == -ETIMEDOUT ? WAITER_UNCLAIMED : status;
}

/* Needs the lock. With no backlog, a member may not queue for the rate, so its spawner waits. */
static bool limiter_spawners_keep_pace(const struct limiter *limiter)
{
    return limiter->backlog == 0 && limiter->pace.interval;
}

static int limiter_take_place(weir_group *group, const struct patience *patience)
{
    struct limiter *limiter = &group->limiter;
    int status = WAITER_UNCLAIMED;
    for (bool is_first_try = true; status == WAITER_UNCLAIMED; is_first_try = false) {
        lock_acquire(&limiter->lock);
        if (limiter_has_spawners(limiter) && limiter->spawner_is_patient) {
            /* It came first, so it must not be passed over. */
            limiter->spawner_is_patient = false;
            limiter_unlock(group);
            lock_acquire(&limiter->lock);
        }
        limiter_merge_arrivals(limiter, false);
        if (patience->is_exempt || limiter_has_room(limiter)) {
            limiter->queued++;
            lock_release(&limiter->lock);
            return 0;
        }
        status = limiter_await_place(group, patience, is_first_try);
    }
    return status;
}

/* A change of the rate ends the wait with 0, and the time is then worked out again. */
static int limiter_await_pace(weir_group *group, weir_time deadline)
{
    struct limiter *limiter = &group->limiter;
    for (;;) {
        lock_acquire(&limiter->lock);
        weir_time due = limiter_spawners_keep_pace(limiter) ? limiter->pace.next : 0;
        bool is_due = deadline_has_passed(due);
        if (is_due || deadline_has_passed(deadline)) {
            lock_release(&limiter->lock);
            return is_due ? 0 : deadline == 0 ? -EAGAIN : -ETIMEDOUT;
        }
        struct waiter waiter;
        waiter_init_cancellable(&waiter, WAIT_SLEEP, group);
        waiter.scopes[1] = group->scope;
        if (waiter_park_in(&waiter, &limiter->paced_spawners, &limiter->lock,
                           MINIMUM(due, deadline)) == -ECANCELED)
            return -ECANCELED;
    }
}

int limiter_reserve(weir_group *group, const struct patience *patience)
{
    int status = limiter_take_place(group, patience);
    if (status || patience->is_exempt || group->limiter.backlog > 0)
        return status;
    status = limiter_await_pace(group, patience->deadline);
    if (status)
        limiter_unreserve(group);
    return status;
}

static void limiter_append(struct limiter *limiter, weir_task *task)
{
    task->is_pending = true;
    list_append(&limiter->pending, &task->work.link);
}

bool limiter_try_enter(weir_group *group, weir_task *task)
{
    struct limiter *limiter = &group->limiter;
    if (arrivals_try_enter(&limiter->arrivals, task))
        return true;
    limiter_lock_whole(limiter);
    bool has_room = !limiter_has_spawners(limiter) && limiter_has_room(limiter) &&
                    !limiter_spawners_keep_pace(limiter);
    if (has_room) {
        limiter->queued++;
        limiter_append(limiter, task);
        limiter_open_arrivals(limiter);
    }
    limiter_unlock(group);
    return has_room;
}

void limiter_unreserve(weir_group *group)
{
    lock_acquire(&group->limiter.lock);
    group->limiter.queued--;
    limiter_unlock(group);
}

void limiter_enter(weir_group *group, weir_task *task)
{
    limiter_lock_whole(&group->limiter);
    limiter_append(&group->limiter, task);
    limiter_unlock(group);
}
