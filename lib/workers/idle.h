/* idle.h: how workers go idle without missing work.
 *
 * One word counts the workers that are searching and those that are idle. A producer makes work
 * visible, fences, and wakes an idle worker unless someone is searching. A worker changes the word
 * first, and then looks for visible work once more. Of the two, one must see the other. So:
 *
 * - A worker that gives up becomes idle. Unless another is searching, it then looks, and comes
 *   back if it sees work.
 * - A searcher that finds work leaves the count. If it was the last, it looks, and wakes a worker
 *   for whatever it sees, because producers may have relied on it.
 *
 * A worker may also spin without being counted. It need count only to spare a producer a wake-up,
 * so the word is seldom written while all workers are awake. A worker that a producer wakes counts
 * as searching from that moment, so that the next producer wakes no other.
 *
 * An idle worker usually rests: its thread parks without giving it up, and only marks its own
 * `rest` word. Whoever replaces that mark decides what happens next. Either a waker calls the
 * thread back, or a holder of the idle lock parts the two and lists each. So workers can go idle
 * and be woken by the hundred with no lock between them.
 *
 * A worker whose thread has left it, to wait inside a job, is listed at once. To wake a listed
 * worker is to give it to a parked thread. If none is parked, the waker starts one, or else the
 * monitor keeps trying; and each thread looks for work before it parks, so neither need succeed. */
#ifndef WORKERS_IDLE_H
#define WORKERS_IDLE_H

#include "workers/scheduler.h"

enum {
    IDLE_SEARCHING = 1,
    IDLE_SLEEPING = 1 << 15,
    IDLE_WATCHING = 1 << 30, /* the monitor is awake, and will look again by itself */
    IDLE_COUNT_MASK = IDLE_SLEEPING - 1
};

static inline unsigned idle_searching(unsigned word)
{
    return word & IDLE_COUNT_MASK;
}

static inline unsigned idle_sleeping(unsigned word)
{
    return (word / IDLE_SLEEPING) & IDLE_COUNT_MASK;
}

static inline unsigned idle_word(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->idle.word, RELAXED);
}

/* For a producer that has just made work visible. */
static inline unsigned idle_observe(struct scheduler *scheduler)
{
    /* Pairs with the fences in idle_stop_searching() and idle_begin_park(). */
    FAULT_POINT(producer_fence, atomic_fence());
    return idle_word(scheduler);
}

static inline bool idle_needs_waking(unsigned word)
{
    return idle_searching(word) == 0 && idle_sleeping(word) > 0;
}

/* Takes a lock that waking needs. False, without it, once another has woken a searcher. Every
 * producer of a large pool may come here at once, and they would keep the lock from that searcher.
 */
static inline bool idle_lock_if_needed(struct scheduler *scheduler, struct lock *lock)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (lock_try_if_free(lock))
            return true;
        lock_back_off(tries);
        if (!idle_needs_waking(idle_word(scheduler)))
            return false;
    }
    lock_acquire(lock);
    return true;
}

/* ---- Waking, which keeps errno. See waking.c. ---- */

/* Wakes one idle worker, for a producer that has found nobody searching. */
void idle_wake_one(struct scheduler *scheduler);
/* Wakes the idle workers of a run, which wake each other down a tree. */
void idle_wake_run(struct scheduler *scheduler, struct worker_run run);
/* Wakes one more if that is cheap, whoever is searching. */
void idle_wake_extra(struct scheduler *scheduler, int own_worker);

/* Call after making work visible. */
static inline void idle_announce(struct scheduler *scheduler)
{
    if (UNLIKELY(idle_needs_waking(idle_observe(scheduler))))
        idle_wake_one(scheduler);
}

/* Call after making work visible for a run of workers, of which the first is the caller's place. */
static inline void idle_announce_to_run(struct scheduler *scheduler, struct worker_run run)
{
    unsigned sleeping = idle_sleeping(idle_observe(scheduler));
    if (sleeping > 1 || (sleeping == 1 && scheduler_holder(scheduler, run.first)))
        idle_wake_run(scheduler, worker_run_skip(run, 1));
}

/* Call after making something for the monitor to do. It clears the bit, and then looks once more.
 */
static inline void idle_alert_monitor(struct scheduler *scheduler)
{
    if (UNLIKELY(!(atomic_get(&scheduler->idle.word, SEQ_CST) & IDLE_WATCHING)))
        thread_unpark(scheduler->monitor_thread);
}

static inline void idle_hurry_monitor(struct scheduler *scheduler)
{
    atomic_set(&scheduler->needs_hurry, true, SEQ_CST);
    thread_unpark(scheduler->monitor_thread);
}

/* ---- Searching and parking, for the thread itself ---- */

/* Returns how many others are searching. */
static inline unsigned idle_start_searching(struct scheduler *scheduler)
{
    return idle_searching(atomic_add(&scheduler->idle.word, IDLE_SEARCHING, SEQ_CST));
}

/* True if the caller must look for visible work, and wake a worker for it. */
static inline bool idle_stop_searching(struct scheduler *scheduler)
{
    unsigned word = atomic_sub(&scheduler->idle.word, IDLE_SEARCHING, SEQ_CST) - IDLE_SEARCHING;
    FAULT_POINT(searcher_fence, atomic_fence()); /* pairs with idle_observe() */
    return idle_needs_waking(word);
}

/* Marks the thread as parked, and its worker as idle if it `has_worker`. Look for work again next.
 * False, with nothing done, if a thread without one has been given one meanwhile. */
bool idle_begin_park(struct pool_thread *self, bool has_worker);
/* Returns whether the thread now has a worker and must search: because a producer called it, or
 * because it has seen work. Otherwise it retires if it `may_retire` and nobody needs it. */
bool idle_end_park(struct pool_thread *self, bool has_seen_work, bool may_retire);
/* Returns how many were active. Look for visible work next. */
int idle_set_active(struct scheduler *scheduler, int active);

#endif
