/* semaphore.c: a count of permits.
 *
 * As with the mutex, running code may take a free permit ahead of those that wait, since handing it
 * to a sleeper would leave it unused until that one had woken. A release wakes the first waiter as
 * the contender, which takes a permit or goes back to the front of the queue. One that has waited
 * long and lost again is handed the next permit, so none starves.
 *
 * Invariant: while anyone is queued, the only free permit is one that the contender will look for.
 * A second goes straight to the contender, and the next waiter takes its place. So waiters get
 * permits in order, no wake is lost, and a contender that is slow to run holds up nobody else.
 *
 * Whoever takes a permit may destroy the semaphore at once. So a release adds its permit last of
 * all, or else under the lock. */
#include "platform/exiting.h"
#include "pool/pool.h"
#include "wait/waiter.h"

#include <stdlib.h>

/* The two flags change only under the lock. The free permits are counted above them. */
enum { SEMAPHORE_HAS_QUEUE = 1, SEMAPHORE_HAS_CONTENDER = 2, SEMAPHORE_PERMIT = 4 };

struct semaphore_wait {
    struct waiter waiter;
    bool wants_handover, has_permit;
};

struct weir_semaphore {
    ATOMIC(uint64_t) state;
    uint16_t generation;
    bool is_held; /* it began with permits, so whoever acquires one probably owes it back */
    struct lock lock;
    size_t waiting; /* calls that are queued, or woken and yet to take the lock */
    struct list queue;
    struct semaphore_wait *contender;
};

int weir_semaphore_create(weir_semaphore **semaphore, int permits)
{
    if (!semaphore)
        return -EINVAL;
    int status = permits < 0 ? -EINVAL : process_prepare();
    *semaphore = status ? NULL : malloc(sizeof **semaphore);
    if (!*semaphore)
        return status ? status : -ENOMEM;
    **semaphore = (weir_semaphore){.generation = process_generation, .is_held = permits > 0};
    atomic_set(&(*semaphore)->state, (uint64_t)permits * SEMAPHORE_PERMIT, RELAXED);
    return 0;
}

/* Where to note that the caller holds it, or NULL. */
static struct holdings *semaphore_holdings(const weir_semaphore *semaphore)
{
    return semaphore->is_held ? current_holdings() : NULL;
}

static ALWAYS_INLINE bool semaphore_try(weir_semaphore *semaphore)
{
    uint64_t state = atomic_get(&semaphore->state, RELAXED);
    /* Acquire: pairs with semaphore_add_quietly() and semaphore_add_and_wake(). */
    while (state >= SEMAPHORE_PERMIT) {
        if (atomic_cas(&semaphore->state, &state, state - SEMAPHORE_PERMIT, ACQUIRE))
            return true;
    }
    return false;
}

/* A queue with no contender shows that nothing has been released lately, so it ends the spin. */
static bool semaphore_spin(weir_semaphore *semaphore)
{
    for (int pauses = 1; lock_pause_longer(&pauses);) {
        if (semaphore_try(semaphore))
            return true;
        if (atomic_get(&semaphore->state, RELAXED) == SEMAPHORE_HAS_QUEUE)
            break;
    }
    return false;
}

/* Needs the lock. Takes a permit if one is free, or else marks the queue as about to be joined. */
static bool semaphore_take_or_mark(weir_semaphore *semaphore, const struct semaphore_wait *wait)
{
    if (semaphore->contender == wait)
        semaphore->contender = NULL;
    uint64_t state = atomic_get(&semaphore->state, RELAXED), next;
    /* Acquire: as in semaphore_try(). */
    do {
        next = state >= SEMAPHORE_PERMIT ? state - SEMAPHORE_PERMIT : state | SEMAPHORE_HAS_QUEUE;
        next &= FAULT_POINT(contender, semaphore->contender) ? UINT64_MAX
                                                             : ~(uint64_t)SEMAPHORE_HAS_CONTENDER;
    } while (!atomic_cas(&semaphore->state, &state, next, ACQUIRE));
    return state >= SEMAPHORE_PERMIT;
}

/* Needs the lock, and lets go of it meanwhile. A wait that fails may leave the queue marked though
 * it is empty, which the next release puts right. */
static int semaphore_park(weir_semaphore *semaphore, struct waiter *waiter, bool is_first,
                          weir_time deadline)
{
    waiter_init_cancellable(waiter, WAIT_SEMAPHORE, semaphore);
    (is_first ? list_prepend : list_append)(&semaphore->queue, &waiter->watch.link);
    lock_release(&semaphore->lock);
    int status = waiter_park(waiter, deadline);
    lock_acquire(&semaphore->lock);
    watch_leave(&semaphore->queue, &waiter->watch);
    return status;
}

static NOINLINE int semaphore_await(weir_semaphore *semaphore, weir_time timeout)
{
    if (timeout <= 0)
        return -ETIMEDOUT;
    weir_time deadline = deadline_after(timeout);
    if (semaphore->is_held && semaphore_spin(semaphore))
        return 0;
    weir_time began = clock_rough();
    struct semaphore_wait wait;
    wait.has_permit = false;
    int status = 0;
    lock_acquire(&semaphore->lock);
    semaphore->waiting++;
    for (bool has_lost = false;
         status == 0 && !wait.has_permit && !semaphore_take_or_mark(semaphore, &wait);
         has_lost = true) {
        wait.wants_handover = has_lost && rough_elapsed(began, clock_rough(), MUTEX_PATIENCE);
        status = semaphore_park(semaphore, &wait.waiter, has_lost, deadline);
    }
    semaphore->waiting--;
    lock_release(&semaphore->lock);
    return status;
}

int weir_semaphore_acquire(weir_semaphore *semaphore, weir_time timeout)
{
    if (!semaphore)
        return -EINVAL;
    if (semaphore->generation != process_generation)
        return -ESTALE;
    waiter_cooperate(timeout);
    if (caller_is_cancelled())
        return -ECANCELED;
    struct holdings *holdings = semaphore_holdings(semaphore);
    int status = LIKELY(semaphore_try(semaphore)) ? 0 : semaphore_await(semaphore, timeout);
    if (status == 0)
        holdings_add(holdings, semaphore);
    return status;
}

/* Adds a permit if that leaves the invariant true. */
static ALWAYS_INLINE bool semaphore_add_quietly(weir_semaphore *semaphore)
{
    uint64_t state = atomic_get(&semaphore->state, RELAXED);
    while (!(state & SEMAPHORE_HAS_QUEUE) ||
           state == (SEMAPHORE_HAS_QUEUE | SEMAPHORE_HAS_CONTENDER)) {
        /* Release: pairs with semaphore_try() and semaphore_take_or_mark(). */
        if (atomic_cas(&semaphore->state, &state, state + SEMAPHORE_PERMIT, RELEASE))
            return true;
    }
    return false;
}

/* Needs the lock. Gives the permit to the first waiter if it is owed one, and else frees it.
 * Returns the waiter to resume, if any. */
static struct waiter *semaphore_add_and_wake(weir_semaphore *semaphore)
{
    struct semaphore_wait *served = semaphore->contender;
    struct waiter *woken = waiters_claim_first(&semaphore->queue);
    semaphore->contender = woken ? CONTAINER_OF(woken, struct semaphore_wait, waiter) : NULL;
    if (!served && woken && semaphore->contender->wants_handover) {
        served = semaphore->contender;
        semaphore->contender = NULL;
    }
    if (served)
        served->has_permit = true;
    uint64_t flags =
        (list_is_empty(&semaphore->queue) ? 0 : FAULT_POINT(semaphore_queue, SEMAPHORE_HAS_QUEUE)) |
        (semaphore->contender ? SEMAPHORE_HAS_CONTENDER : 0);
    uint64_t added = flags + (served ? 0 : SEMAPHORE_PERMIT);
    uint64_t state = atomic_get(&semaphore->state, RELAXED);
    /* Release: as in semaphore_add_quietly(). */
    while (
        !atomic_cas(&semaphore->state, &state, state - state % SEMAPHORE_PERMIT + added, RELEASE))
        continue;
    return woken;
}

void weir_semaphore_release(weir_semaphore *semaphore)
{
    if (!semaphore || semaphore->generation != process_generation)
        return;
    holdings_remove(semaphore_holdings(semaphore), semaphore);
    if (LIKELY(semaphore_add_quietly(semaphore)))
        return;
    lock_acquire(&semaphore->lock);
    struct waiter *woken =
        semaphore_add_quietly(semaphore) ? NULL : semaphore_add_and_wake(semaphore);
    lock_release(&semaphore->lock);
    waiters_resume(woken);
}

void weir_semaphore_destroy(weir_semaphore *semaphore)
{
    if (semaphore && semaphore->generation == process_generation) {
        lock_acquire(&semaphore->lock);
        bool has_waiters = semaphore->waiting > 0;
        lock_release(&semaphore->lock);
        if (has_waiters) {
            misuse_unless_exiting("weir_semaphore_destroy: the semaphore still has waiters");
            return;
        }
    }
    free(semaphore);
}
