/* idle.h: how workers go idle without missing work, and how they pass between threads.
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
 * so the word is seldom written while all workers are awake.
 *
 * An idle worker either rests with its thread (rest.h), or has no thread and is listed. To wake a
 * listed one is to give it to a parked thread. A free thread, which holds no suspended fiber, is
 * chosen before a loaded one. If no thread is parked, the waker starts one, or else the monitor
 * keeps trying; and each thread looks for work before it parks, so that neither need succeed. A
 * worker that a producer wakes counts as searching from that moment, so that the next producer
 * wakes no other.
 *
 * A thread whose wait has ended runs at once. If no worker is idle, it gets in line, and a worker
 * that comes free goes to the first in line before it takes new work of the same priority.
 *
 * Each worker's pin is on at most one thread, its resident. Once the two part, both lose
 * their pins, or the thread might wake on a CPU that is in use while another is idle. Moving a pin
 * costs two system calls, so only the monitor gives one, to a thread that has kept its worker. */
#ifndef WORKERS_IDLE_H
#define WORKERS_IDLE_H

#include "workers/rest.h"

enum {
    IDLE_SEARCHING = 1,
    IDLE_SLEEPING = 1 << 15,
    IDLE_WATCHING = 1 << 30, /* the monitor is awake, and will look again by itself */
    IDLE_COUNT_MASK = IDLE_SLEEPING - 1
};

/* There is a line for each priority, and one above them for threads that discard cancelled tasks.
 */
enum { NOT_IN_LINE = WEIR_LOW - 1, LINE_COUNT = WEIR_HIGH + 1 - NOT_IN_LINE };

/* What goes before ordinary tasks, and may be queued. */
enum { URGENT_TASKS = 1, URGENT_FORKS = 2 };

/* A worker, as this layer sees it. It changes under the lock. */
struct idle_worker {
    ATOMIC(struct sleeper *) holder;   /* NULL if it is listed, or not active */
    ATOMIC(struct sleeper *) resident; /* the thread that has its pin, or NULL */
    struct link link;
    bool is_idle;
};

struct idle {
    OWN_CACHE_LINE ATOMIC(unsigned) word;

    OWN_CACHE_LINE ATOMIC(int) active; /* workers from this number up take no new work */

    struct idle_worker *workers;
    const struct placement *placement;
    struct thread *monitor;
    /* Starts a thread, and gives it an idle worker. False if it has not. */
    bool (*start_thread)(struct idle *idle);
    ATOMIC(unsigned) urgent;   /* whoever clears a bit must then look once more */
    ATOMIC(bool) needs_hurry;  /* the monitor should not wait for its next look */
    ATOMIC(bool) wants_watch;  /* a loop has deferred an offer since the monitor last looked */
    ATOMIC(bool) lacks_thread; /* a wake-up has found no thread parked */

    /* A bit for each worker that may be resting. Only whoever has the worker changes its bit. */
    OWN_CACHE_LINE ATOMIC(uint64_t) resting[WEIR_MAX_WORKERS / 64];

    OWN_CACHE_LINE ATOMIC(int) line_priority; /* the highest with a thread in it, or NOT_IN_LINE */
    ATOMIC(unsigned) line_turns;

    OWN_CACHE_LINE ATOMIC(bool) has_waker; /* see idle_lock_for_all_wakers() */
    OWN_CACHE_LINE struct lock lock;
    /* In the first two, those that would need no new pin come last. */
    struct list idle_workers, free_threads, loaded_threads;
    struct list waking_threads; /* called to a worker, which they have yet to pick up */
    struct list lines[LINE_COUNT];
};

static inline unsigned idle_searching(unsigned word)
{
    return word & IDLE_COUNT_MASK;
}

static inline unsigned idle_sleeping(unsigned word)
{
    return (word / IDLE_SLEEPING) & IDLE_COUNT_MASK;
}

/* For a producer that has just made work visible. */
static inline unsigned idle_observe(struct idle *idle)
{
    FAULT_POINT(
        producer_fence,
        atomic_fence()); /* pairs with the fences in idle_stop_searching() and idle_begin_park() */
    return atomic_get(&idle->word, RELAXED);
}

static inline bool idle_needs_waking(unsigned word)
{
    return idle_searching(word) == 0 && idle_sleeping(word) > 0;
}

/* The thread that has the worker, resting or not. */
static inline struct sleeper *idle_keeper(struct idle *idle, int worker)
{
    /* Acquire: pairs with idle_assign(). */
    return atomic_get(&idle->workers[worker].holder, ACQUIRE);
}

/* NULL if the worker is idle, or not active. */
static inline struct sleeper *idle_holder(struct idle *idle, int worker)
{
    struct sleeper *sleeper = idle_keeper(idle, worker);
    return sleeper_is_resting(sleeper) ? NULL : sleeper;
}

/* A resting thread near worker `skipped`, which may be NO_WORKER, but not its own. Or NULL.
 */
struct sleeper *idle_find_resting(struct idle *idle, int skipped);

/* ---- Waking. These keep errno. ---- */

/* Wakes one idle worker, for a producer that has found nobody searching. */
void idle_wake_one(struct idle *idle);
/* Wakes one more if that is cheap, whoever is searching. */
void idle_wake_extra(struct idle *idle, int own_worker);
/* Wakes the idle workers of a run, which wake each other down a tree. */
void idle_wake_run(struct idle *idle, struct worker_run run);
/* Call after making work visible for a run of workers, of which the first is the caller's place. */
void idle_announce_to_run(struct idle *idle, struct worker_run run);
/* For waking.c: any listed worker, with `shunned` last; any, unless the lock is busy; or the one
 * that is named, if it is listed. */
void idle_wake_listed(struct idle *idle, int shunned);
void idle_wake_listed_extra(struct idle *idle);
void idle_wake_listed_worker(struct idle *idle, int worker);

/* Call after making work visible. */
static inline void idle_announce(struct idle *idle)
{
    if (UNLIKELY(idle_needs_waking(idle_observe(idle))))
        idle_wake_one(idle);
}

/* Call after making something for the monitor to do. It clears the bit, and then looks once more.
 */
static inline void idle_alert_monitor(struct idle *idle)
{
    if (UNLIKELY(!(atomic_get(&idle->word, SEQ_CST) & IDLE_WATCHING)))
        thread_unpark(idle->monitor);
}

static inline void idle_hurry_monitor(struct idle *idle)
{
    atomic_set(&idle->needs_hurry, true, SEQ_CST);
    thread_unpark(idle->monitor);
}

/* Call after making such work visible, and before announcing it. */
static inline void idle_note_urgent(struct idle *idle, unsigned kind)
{
    atomic_fence(); /* pairs with the fence in find_urgent() */
    if (!(atomic_get(&idle->urgent, RELAXED) & kind))
        (void)atomic_or(&idle->urgent, kind, SEQ_CST);
}

/* ---- Searching and parking, for the thread itself ---- */

/* Returns how many others are searching. */
unsigned idle_start_searching(struct idle *idle);
/* True if the caller must look for visible work, and wake a worker for it. */
bool idle_stop_searching(struct idle *idle);
/* Marks the thread as parked, and makes its worker idle if it `has_worker`. Look for work again
 * next. False, with nothing done, if a thread without one has been given one meanwhile. */
bool idle_begin_park(struct idle *idle, struct sleeper *sleeper, bool has_worker,
                     uint64_t suspended);
/* Returns whether the thread now has a worker and must search: because a producer called it, or
 * because it has seen work. Otherwise it retires if it `may_retire` and nobody needs it. */
bool idle_end_park(struct idle *idle, struct sleeper *sleeper, bool has_seen_work, bool may_retire);

/* ---- Moving workers. None of these counts a thread as searching. ---- */

/* Gives a thread an idle worker, if it has none. Failing that, it gets in line at this priority. */
void idle_take_worker(struct idle *idle, struct sleeper *sleeper, int priority);
/* Afterwards nobody gives the thread a worker, though someone may just have. */
void idle_leave_line(struct idle *idle, struct sleeper *sleeper);
/* Gives a thread's worker to the first in line. False if there is nobody. */
bool idle_pass_to_line(struct idle *idle, struct sleeper *from);
/* The first in line, or NULL. */
struct sleeper *idle_first_in_line(struct idle *idle);
/* How many are in line above this priority, counted up to `most`. */
int idle_count_line_above(struct idle *idle, int priority, int most);

static inline void idle_owe_queued_a_turn(struct idle *idle)
{
    atomic_set(&idle->line_turns, LINE_MOST_TURNS, RELAXED);
}

/* Makes a thread's worker idle. Look for visible work next. */
void idle_release_worker(struct idle *idle, struct sleeper *sleeper);
/* Sees that `to` has a worker: its own, or its idle home unless that is `shunned`, or else the one
 * that `from` has. Returns whether it was the last of these. The caller must then unpark `to`. */
bool idle_hand_over_avoiding(struct idle *idle, struct sleeper *from, struct sleeper *to,
                             int shunned);

static inline bool idle_hand_over(struct idle *idle, struct sleeper *from, struct sleeper *to)
{
    return idle_hand_over_avoiding(idle, from, to, NO_WORKER);
}

/* Each reserves a parked thread, or returns NULL: a free one, or one with at most `most` fibers. */
struct sleeper *idle_reserve_free(struct idle *idle);
struct sleeper *idle_reserve_loaded(struct idle *idle, uint64_t most);

/* Before a thread starts: gives it this worker, and its pin. */
void idle_add_first_thread(struct idle *idle, struct sleeper *sleeper, int worker);
/* Moves a worker's pin to this thread, if it still has the worker. */
void idle_move_pin(struct idle *idle, int worker, struct sleeper *sleeper);
/* For a thread that has just been given a worker other than its home. */
void idle_drop_stale_pins(struct idle *idle, struct sleeper *sleeper, int worker);
/* Frees the pin that a thread has, for the monitor to give out again. */
void idle_drop_pin(struct idle *idle, struct sleeper *sleeper);
/* Returns how many were active. Look for visible work next. */
int idle_set_active(struct idle *idle, int active);

#endif
