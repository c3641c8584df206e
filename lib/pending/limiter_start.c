/* limiter_start.c: how members get their places under the limit, and give them up.
 *
 * The starter finds a thread for each free place, but only one at a time. So a member that ends
 * keeps its place for a follower, which its thread runs next. The follower gives the place to the
 * first member, or else frees it.
 *
 * On many CPUs, followers would queue for the lock. One that finds it taken leaves a request in a
 * cell, and any follower that has the lock serves them all. A cell is emptied only under the lock,
 * and its request is answered before the lock is released. So a follower that tires of waiting just
 * takes the lock, and serves itself with the others. It never waits for anything but the lock. */
#include "pending/limiter.h"

#include "workers/queues.h"
#include "workers/sharing.h"
#include "workers/threads.h"

/* A member was probably written on another core. */
static void member_prefetch(const struct link *link)
{
    if (link) {
        PREFETCH_TO_WRITE(link);
        PREFETCH_TO_WRITE((const char *)link + BLOCK_SIZE / 2);
    }
}

/* Needs the lock. The first member, unless it is cancelled, or needs the other kind of thread. */
static weir_task *limiter_first_for_thread(weir_group *group, bool shares_thread)
{
    weir_task *first = limiter_first(&group->limiter);
    return first && first->work.shares_thread == shares_thread && !scope_verdict(group->scope)
               ? first
               : NULL;
}

/* Needs the lock, and a place for the member. */
static void limiter_take_member(struct limiter *limiter, weir_task *member)
{
    limiter_remove(limiter, member);
    member->counts_against_limit = true;
    member_prefetch(limiter->pending.first ? limiter->pending.first->next : NULL);
}

static void limiter_give_place(struct limiter *limiter, weir_task *member)
{
    limiter_take_member(limiter, member);
    (void)atomic_add(&limiter->running, 1, RELAXED);
}

static void member_run(weir_task *member, struct pool_thread *self, int refusal)
{
    executor_job(&self->executor)->work = member ? &member->work : NULL;
    if (member)
        member->work.run(&member->work, self, refusal);
}

/* ---- The starter ---- */

/* Needs the lock. Returns the member that may start now, or NULL. The first member and the limit
 * may both have changed since the starter was sent. */
static weir_task *limiter_next_member(weir_group *group)
{
    struct limiter *limiter = &group->limiter;
    for (weir_task *first;
         limiter_headroom(limiter) > 0 &&
         (first = limiter_first_for_thread(group, limiter->starter.shares_thread));) {
        if (pace_try(&limiter->pace))
            return first;
        struct waiter waiter;
        waiter_init(&waiter, WAIT_SLEEP, group);
        waiter.scopes[0] = group->scope;
        /* The members may all be evicted meanwhile, leaving no permit to keep the pool. */
        pool_call_begin(group->options.pool);
        (void)waiter_park_in(&waiter, &limiter->pacer, &limiter->lock, limiter->pace.next);
        /* The wait has entered it, as it would for a task. */
        safepoint_leave(&current_executor()->safepoint);
        pool_call_end(group->options.pool);
        lock_acquire(&limiter->lock);
    }
    return NULL;
}

/* A thread that will go on with followers has no use for the starter itself. Free workers find it
 * much sooner in an empty injector than on one deque among many. */
static void starter_send_again(struct work *starter, struct pool_thread *self, bool is_for_others)
{
    struct scheduler *scheduler = self->scheduler;
    if (is_for_others && work_priority(starter) == WEIR_NORMAL &&
        deque_is_empty(&scheduler->injectors[INJECTOR_NORMAL]))
        scheduler_inject(scheduler, starter, INJECTOR_NORMAL);
    else
        work_enqueue(pool_of_thread(self), starter);
}

/* Needs the lock, and the starter. The unlock sends it again if it is wanted. */
static void limiter_retire_starter(weir_group *group, struct pool_thread *self)
{
    atomic_set(&group->limiter.starter_is_out, false, SEQ_CST);
    wait_group_defer(&group->wait_group, &self->executor.batch);
}

/* Once followers have emptied the backlog, a starter that is queued behind other work would only
 * keep the group from ending. */
static void limiter_recall_starter(weir_group *group, struct pool_thread *self)
{
    if (!scheduler_claim(self->scheduler, &group->limiter.starter))
        return;
    lock_acquire(&group->limiter.lock);
    limiter_retire_starter(group, self);
    limiter_unlock(group);
}

void limiter_run_starter(struct work *starter, struct pool_thread *self, int refusal)
{
    weir_group *group = work_group(starter);
    struct limiter *limiter = &group->limiter;
    lock_acquire(&limiter->lock);
    weir_task *member = limiter_next_member(group);
    if (member) {
        limiter_give_place(limiter, member);
        if (!member->work.shares_thread)
            threads_allow_for_limit(self->scheduler, (int)limiter->limit);
    }
    bool goes_again = member && limiter_first(limiter) && limiter_headroom(limiter) > 0;
    bool is_stream = limiter->queued >= STREAM_LENGTH;
    if (goes_again)
        limiter_aim_starter(limiter);
    else
        limiter_retire_starter(group, self);
    limiter_unlock(group);
    if (goes_again)
        starter_send_again(starter, self, is_stream && member_may_have_follower(member, self));
    member_run(member, self, refusal);
}

/* ---- Followers ---- */

/* On its follower's stack. */
struct place_request {
    __attribute__((aligned(CACHE_LINE))) ATOMIC(bool) is_answered;
    bool shares_thread;
    bool is_in_cell; /* or was; only its own follower reads this */
    weir_task *member;
};

/* Needs the lock. A member of low priority must not go before the pool's other work. */
static void limiter_answer(weir_group *group, struct place_request *request)
{
    struct limiter *limiter = &group->limiter;
    member_prefetch(limiter->pending.first);
    weir_task *first = limiter_first_for_thread(group, request->shares_thread);
    /* Acquire: as in limiter_headroom(). The limit may have been lowered. */
    if (first && work_priority(&first->work) >= WEIR_NORMAL &&
        FAULT_POINT(follower_in_limit, atomic_get(&limiter->running, SEQ_CST) <= limiter->limit) &&
        pace_try(&limiter->pace))
        limiter_take_member(limiter, request->member = first);
    else
        FAULT_POINT(follower_frees_place, (void)atomic_sub(&limiter->running, 1, SEQ_CST));
    /* Release: pairs with limiter_lock_or_ask(). The request may then be gone. */
    atomic_set(&request->is_answered, true, FAULT_POINT(follower_answer, RELEASE));
}

/* Needs the lock. All are fetched first, so that their cache misses overlap. */
static void limiter_answer_cells(weir_group *group)
{
    struct place_request *requests[REQUEST_CELLS];
    size_t count = 0;
    for (size_t cell = 0; cell < REQUEST_CELLS; cell++) {
        /* Acquire: pairs with limiter_lock_or_ask(). */
        if ((requests[count] = atomic_get(&group->limiter.requests[cell], ACQUIRE))) {
            PREFETCH_TO_WRITE(requests[count++]);
            atomic_set(&group->limiter.requests[cell], NULL, RELAXED);
        }
    }
    for (size_t index = 0; index < count; index++)
        limiter_answer(group, requests[index]);
}

/* For a lock that was taken. True: the caller has it now. False: the request has been answered. */
static NOINLINE bool limiter_lock_or_ask(struct limiter *limiter, struct place_request *request,
                                         size_t cell)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++, cell++) {
        struct place_request *none = NULL;
        /* Release: pairs with limiter_answer_cells(). */
        if (!request->is_in_cell)
            request->is_in_cell = atomic_cas(&limiter->requests[cell % REQUEST_CELLS], &none,
                                             request, FAULT_POINT(follower_request, RELEASE));
        for (int beat = 0; beat < LOCK_MOST_BEATS; beat++) {
            /* Acquire: pairs with limiter_answer(). */
            if (atomic_get(&request->is_answered, ACQUIRE))
                return false;
            cpu_relax();
        }
        if (lock_try_if_free(&limiter->lock))
            return true;
    }
    lock_acquire(&limiter->lock);
    return true;
}

static void limiter_run_follower(struct work *follower, struct pool_thread *self, int refusal)
{
    weir_group *group = work_group(follower);
    struct limiter *limiter = &group->limiter;
    struct place_request own = {.shares_thread = follower->shares_thread};
    if (lock_try(&limiter->lock) ||
        limiter_lock_or_ask(limiter, &own, (uintptr_t)follower / BLOCK_SIZE)) {
        PREFETCH_TO_WRITE(&limiter->pending);
        PREFETCH(limiter->requests);
        if (FAULT_POINT(follower_answers_itself, !own.is_in_cell))
            limiter_answer(group, &own);
        limiter_answer_cells(group);
        bool is_spent = !limiter_first(limiter) && atomic_get(&limiter->starter_is_out, RELAXED);
        limiter_unlock(group);
        if (is_spent)
            limiter_recall_starter(group, self);
    }
    wait_group_defer(&group->wait_group, &self->executor.batch);
    block_free(follower);
    member_run(own.member, self, refusal);
}

void limiter_send_follower(weir_task *ended, struct pool_thread *self)
{
    ended->work.run = limiter_run_follower;
    scheduler_enqueue_successor(self, &ended->work);
}

/* ---- Leaving without one ---- */

/* Like a lane of a loop, a thread that has lost its worker by blocking goes on with the next
 * member, for as long as they mostly sleep. */
static COLD void limiter_leave_blocked(weir_group *group, struct pool_thread *self)
{
    struct limiter *limiter = &group->limiter;
    self->was_seen_blocked = !executor_job(&self->executor)->joiner && pool_thread_is_free(self) &&
                             !pool_thread_is_shared(self) && pool_thread_keeps_blocking(self);
    lock_acquire(&limiter->lock);
    (void)atomic_sub(&limiter->running, 1, SEQ_CST);
    weir_task *next = self->was_seen_blocked ? limiter_first_for_thread(group, false) : NULL;
    if (next && limiter->limit != WEIR_UNBOUNDED && limiter_headroom(limiter) > 0 &&
        pace_try(&limiter->pace)) {
        limiter_give_place(limiter, next);
        mail_reserve(self);
        mail_deliver(self, &next->work);
    }
    limiter_unlock(group);
}

void limiter_leave(weir_group *group, struct pool_thread *self)
{
    if (UNLIKELY(self->was_seen_blocked)) {
        limiter_leave_blocked(group, self);
        return;
    }
    /* Release: pairs with limiter_headroom(). */
    (void)atomic_sub(&group->limiter.running, 1, SEQ_CST);
    if (atomic_get(&group->limiter.starter_is_out, FAULT_POINT(limiter_leave, SEQ_CST)))
        return;
    lock_acquire(&group->limiter.lock);
    limiter_unlock(group);
}
