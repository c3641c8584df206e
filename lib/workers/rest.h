/* rest.h: the cheap way for a worker to be idle. A free or a shared thread parks without giving
 * up its worker, and only marks it as free for the taking. Whoever changes that mark decides what
 * happens next: a waker calls the thread back, or a holder of the idle lock parts the two and lists
 * them. So workers can go idle and be woken by the hundred with no lock between them. */
#ifndef WORKERS_REST_H
#define WORKERS_REST_H

#include "workers/sleeper.h"

/* `count` workers from `first` on, wrapping round at `span`. */
struct worker_run {
    int first, count, span;
};

/* A sleeper's `rest` word holds one of these. The last two come with a run, for the thread to wake.
 */
enum { REST_NONE, REST_RESTING, REST_CALLED, REST_CALLED_TO_SEARCH };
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

static inline bool sleeper_is_resting(struct sleeper *sleeper)
{
    return sleeper && atomic_get(&sleeper->rest, SEQ_CST) == REST_RESTING;
}

/* Replaces the mark, unless someone else has. */
static inline bool sleeper_end_rest(struct sleeper *sleeper, uint64_t outcome)
{
    uint64_t resting = REST_RESTING;
    /* Acquire: pairs with idle_begin_rest(). Release: pairs with idle_end_rest(). */
    return atomic_cas(&sleeper->rest, &resting, outcome, SEQ_CST);
}

#endif
