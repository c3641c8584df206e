/* mutex.c: a lock that may be held across a wait.
 *
 * Running code may take a free mutex ahead of those that wait for it, since handing it to a sleeper
 * would leave it unused until that one had woken. So an unlock frees the mutex, and wakes the first
 * waiter to compete for it. One that has waited long and lost again asks to be handed it instead,
 * and the next unlock does that. Waiters stay in order, so none starves.
 *
 * No wake is lost. A waiter joins the queue only by a compare-and-swap that finds the mutex locked.
 * The holder then sees that, and wakes a waiter, unless one is awake already; and that one either
 * takes the mutex, or finds it locked and joins the queue again.
 *
 * A waiter that shares its thread cannot try while another job keeps that thread. So its wake is a
 * movable one (workers/sharing.h), which the monitor then passes to the next waiter.
 *
 * The next holder may free the mutex at once. So an unlock touches it after letting go only while
 * it has a waiter in hand that it has yet to resume. */
#include "sync/mutex.h"

#include "platform/misuse.h"
#include "wait/executor.h"
#include "wait/waiter.h"
#include "workers/sharing.h"

struct mutex_wait {
    struct waiter waiter;
    struct movable_wake wake; /* used only if its `pass_on` is set */
    bool wants_handover;
};

enum mutex_outcome { MUTEX_IS_TAKEN, MUTEX_WOKEN_TO_TRY, MUTEX_PASSED_ON };

static void mutex_unlock_contended(struct mutex *mutex, unsigned state);

static ALWAYS_INLINE bool mutex_try(struct mutex *mutex)
{
    /* Acquire: pairs with the releases in mutex_let_go() and mutex_wake_first(). */
    return !(atomic_or(&mutex->state, MUTEX_LOCKED, FAULT_POINT(mutex_try, ACQUIRE)) &
             MUTEX_LOCKED);
}

static bool mutex_spin(struct mutex *mutex)
{
    for (int pauses = 1; lock_pause_longer(&pauses);) {
        if (!mutex_is_locked(mutex) && mutex_try(mutex))
            return true;
    }
    return false;
}

static void mutex_lock_queue(struct mutex *mutex)
{
    if (wait_queue_lock(&mutex->queue))
        (void)atomic_and(&mutex->state, MUTEX_LOCKED, RELAXED);
}

/* Needs the queue's lock. Takes the mutex if it is free, or else marks it as having waiters. */
static bool mutex_take_or_mark(struct mutex *mutex, bool was_woken)
{
    unsigned state = atomic_get(&mutex->state, RELAXED), next;
    /* Acquire: as in mutex_try(). */
    do {
        next = state | (state & MUTEX_LOCKED ? MUTEX_HAS_WAITERS : MUTEX_LOCKED);
        next &= FAULT_POINT(end_waking, was_woken) ? ~(unsigned)MUTEX_WAKING : ~0U;
    } while (!atomic_cas(&mutex->state, &state, next, FAULT_POINT(mutex_wait, ACQUIRE)));
    return !(state & MUTEX_LOCKED);
}

/* Acts for a waiter that cannot: takes the mutex if it is free, or was handed over, and unlocks it.
 */
static void mutex_pass_wake_on(struct movable_wake *wake, struct lock *lock)
{
    struct mutex_wait *wait = CONTAINER_OF(wake, struct mutex_wait, wake);
    struct mutex *mutex = (struct mutex *)wait->waiter.object;
    unsigned state = atomic_get(&mutex->state, RELAXED);
    /* Acquire: as in mutex_try(). */
    while (!wait->wants_handover &&
           !atomic_cas(&mutex->state, &state, (state | MUTEX_LOCKED) & ~(unsigned)MUTEX_WAKING,
                       ACQUIRE))
        continue;
    bool is_taken = wait->wants_handover || !(state & MUTEX_LOCKED);
    lock_release(lock);
    if (is_taken)
        mutex_unlock_contended(mutex, atomic_get(&mutex->state, RELAXED));
}

/* `last` is how the caller's last wait ended, or NULL for its first. */
static enum mutex_outcome mutex_await(struct mutex *mutex, const enum mutex_outcome *last,
                                      bool wants_handover)
{
    struct mutex_wait wait;
    wait.wants_handover = wants_handover;
    waiter_init(&wait.waiter, WAIT_MUTEX, mutex);
    bool shares = wait.waiter.fiber && !executor_job_is_alone(current_executor());
    wait.wake.pass_on = shares ? mutex_pass_wake_on : NULL;
    mutex_lock_queue(mutex);
    bool is_taken = mutex_take_or_mark(mutex, last && *last == MUTEX_WOKEN_TO_TRY);
    if (!is_taken)
        (last ? list_prepend : list_append)(&mutex->queue.waiters, &wait.waiter.watch.link);
    wait_queue_unlock(&mutex->queue);
    if (is_taken)
        return MUTEX_IS_TAKEN;
    (void)waiter_park(&wait.waiter, WEIR_FOREVER);
    if (shares && !movable_wake_take(current_pool_thread(), &wait.wake))
        return MUTEX_PASSED_ON;
    return wants_handover ? MUTEX_IS_TAKEN : MUTEX_WOKEN_TO_TRY;
}

static NOINLINE void mutex_lock_contended(struct mutex *mutex, unsigned state)
{
    /* The waiter that has been woken may share this thread, and must get its turn. */
    if (state & MUTEX_WAKING)
        waiter_cooperate(WEIR_FOREVER);
    if ((!(state & MUTEX_LOCKED) && mutex_try(mutex)) || mutex_spin(mutex))
        return;
    weir_time began = clock_rough();
    enum mutex_outcome outcome = mutex_await(mutex, NULL, false);
    while (outcome != MUTEX_IS_TAKEN)
        outcome = mutex_await(mutex, &outcome, rough_elapsed(began, clock_rough(), MUTEX_PATIENCE));
}

void weir_mutex_lock(weir_mutex *mutex)
{
    if (UNLIKELY(!mutex))
        return;
    unsigned state = 0;
    /* Acquire: as in mutex_try(). */
    if (UNLIKELY(!atomic_cas(&mutex_of(mutex)->state, &state, MUTEX_LOCKED,
                             FAULT_POINT(mutex_lock, ACQUIRE))))
        mutex_lock_contended(mutex_of(mutex), state);
    holdings_add(current_holdings(), holding_for_mutex(mutex));
}

bool weir_mutex_try_lock(weir_mutex *mutex)
{
    if (!mutex || !mutex_try(mutex_of(mutex)))
        return false;
    holdings_add(current_holdings(), holding_for_mutex(mutex));
    return true;
}

/* Unlocks if the state is as expected. Otherwise stores what it is. */
static ALWAYS_INLINE bool mutex_let_go(struct mutex *mutex, unsigned *state)
{
    /* Release: pairs with mutex_try(). */
    return atomic_cas(&mutex->state, state, *state & ~(unsigned)MUTEX_LOCKED,
                      FAULT_POINT(mutex_unlock, RELEASE));
}

/* Wakes the first waiter, and frees the mutex or hands it over. Returns false, with the mutex still
 * locked, if the waiters belonged to the parent of this process. */
static bool mutex_wake_first(struct mutex *mutex)
{
    mutex_lock_queue(mutex);
    struct waiter *first = waiters_claim_first(&mutex->queue.waiters);
    struct mutex_wait *wait = first ? CONTAINER_OF(first, struct mutex_wait, waiter) : NULL;
    if (wait) {
        bool hands_over = wait->wants_handover;
        unsigned others =
            list_is_empty(&mutex->queue.waiters) ? 0 : FAULT_POINT(mutex_others, MUTEX_HAS_WAITERS);
        /* Nobody else can change the state now. Release: pairs with mutex_try(). */
        atomic_set(&mutex->state,
                   others | (hands_over ? FAULT_POINT(handover, MUTEX_LOCKED) : MUTEX_WAKING),
                   FAULT_POINT(mutex_wake, RELEASE));
    }
    wait_queue_unlock(&mutex->queue);
    if (wait && wait->wake.pass_on)
        movable_wake_give(pool_thread_of_executor(first->thread->executor), &wait->wake);
    waiters_resume(first);
    return first != NULL;
}

static NOINLINE void mutex_unlock_contended(struct mutex *mutex, unsigned state)
{
    for (;;) {
        if (!(state & MUTEX_LOCKED))
            misuse("weir_mutex_unlock: the mutex is not locked");
        bool must_wake = (state & MUTEX_HAS_WAITERS) && !(state & MUTEX_WAKING);
        if (must_wake ? mutex_wake_first(mutex) : mutex_let_go(mutex, &state))
            return;
        if (must_wake)
            state = atomic_get(&mutex->state, RELAXED);
    }
}

void weir_mutex_unlock(weir_mutex *mutex)
{
    if (UNLIKELY(!mutex))
        return;
    unsigned state = MUTEX_LOCKED;
    holdings_remove(current_holdings(), holding_for_mutex(mutex));
    if (UNLIKELY(!mutex_let_go(mutex_of(mutex), &state)))
        mutex_unlock_contended(mutex_of(mutex), state);
}
