/* worker.h: all that belongs to one worker.
 *
 * A worker is the right to take new work, with a pin and two deques. A pool has a fixed set. It is
 * not a thread: one thread at a time holds it, and it moves to another when that one waits. */
#ifndef WORKERS_WORKER_H
#define WORKERS_WORKER_H

#include "base/counters.h"
#include "queue/overflow.h"

enum { NO_WORKER = -1 };

/* Where a thread is in its round of the sources of jobs. See search/find.c. */
struct fairness {
    unsigned picks_left, source;
};

struct worker {
    struct deque tasks;  /* spawned here: its thread takes the newest, and thieves the oldest */
    struct deque intake; /* a batch from the injector: everyone takes the oldest */

    /* These change under the idle lock. */
    OWN_CACHE_LINE ATOMIC(struct pool_thread *) thread; /* NULL if it is listed, or not active */
    ATOMIC(struct pool_thread *) pinned;                /* the thread that has its pin, or NULL */
    bool is_listed;                                     /* as idle, with no thread */
    struct link link;
    const struct pool_thread *thread_at_last_look; /* the monitor's */

    /* What a thief reads first. The last three keep a crowd of them off the deques' cache lines. */
    OWN_CACHE_LINE ATOMIC(struct fork_queue *) fork_queue; /* of the last thread to carry it */
    ATOMIC(bool) may_have_tasks;
    ATOMIC(int) thief; /* that of the last group for whose members it searched */
    OWN_CACHE_LINE ATOMIC(weir_time) thief_since; /* when the thief that is at work came, or 0 */
    struct counters counters;

    /* The rest are for the thread that carries it. */
    OWN_CACHE_LINE int index;
    bool is_in_round;         /* its last job came from a board or a roll call */
    struct fairness fairness; /* while no thread carries it */
    unsigned fairness_steals;
    weir_time nap; /* doubles each time that it is woken in vain, until that becomes rare */
    weir_time last_vain_wake, last_theft, theft_run_began, last_fairness_steal,
        last_fairness_intake;
    const uint16_t *steal_order;
    uint32_t next_look;                /* how far along that order, as a fraction */
    uint64_t seen_rounds[BOARD_COUNT]; /* the last on each board that has nothing more for it */
};

/* The thread that holds it, resting or not, or NULL. */
static inline struct pool_thread *worker_thread(struct worker *worker)
{
    /* Acquire: pairs with assign_worker(). */
    return atomic_get(&worker->thread, ACQUIRE);
}

/* An estimate. */
static inline bool worker_has_tasks(struct worker *worker)
{
    return !deque_is_empty(&worker->tasks) || deque_size(&worker->intake) > 0;
}

/* `count` workers from `first` on, wrapping round at `span`. */
struct worker_run {
    int first, count, span;
};

enum { RUN_FIELD_BITS = 16, RUN_FIELD_MASK = (1 << RUN_FIELD_BITS) - 1 };

_Static_assert(WEIR_MAX_WORKERS <= RUN_FIELD_MASK, "a worker's number fits a field");

/* Leaves the lowest field zero. */
static inline uint64_t worker_run_pack(struct worker_run run)
{
    uint64_t packed = (uint64_t)run.span << RUN_FIELD_BITS | (uint64_t)run.count;
    return (packed << RUN_FIELD_BITS | (uint64_t)run.first) << RUN_FIELD_BITS;
}

static inline struct worker_run worker_run_unpack(uint64_t packed)
{
    return (struct worker_run){(int)(packed >> RUN_FIELD_BITS & RUN_FIELD_MASK),
                               (int)(packed >> 2 * RUN_FIELD_BITS & RUN_FIELD_MASK),
                               (int)(packed >> 3 * RUN_FIELD_BITS)};
}

/* For `steps` up to the run's count. */
static inline struct worker_run worker_run_skip(struct worker_run run, int steps)
{
    int first = run.first + steps;
    return (struct worker_run){first - (first >= run.span ? run.span : 0), run.count - steps,
                               run.span};
}

#endif
