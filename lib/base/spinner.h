/* spinner.h: decides how long a thread spins before it parks. Spinning pays only while the thread
 * that it waits for has a CPU, so the budget halves each time a spin fails. */
#ifndef BASE_SPINNER_H
#define BASE_SPINNER_H

#include "platform/atomic.h"
#include "platform/clock.h"
#include "platform/os_thread.h"

/* What one thread has learnt from its spins. Zeroed, it has the full budget. */
struct spinner {
    unsigned failures, linger_failures, team_failures; /* in a row */
};

/* One spin in progress. Its times are rough. */
struct spin {
    struct spinner *spinner;
    weir_time start, now, budget, period_start;
};

/* Pauses briefly, and returns the rough time. */
static inline weir_time spin_once(void)
{
    cpu_relax();
    return clock_rough();
}

static inline void spin_out(weir_time since, weir_time duration)
{
    while (!rough_elapsed(since, spin_once(), duration))
        continue;
}

static inline weir_time spin_budget(weir_time longest, unsigned failures)
{
    return longest >> failures % SPIN_PROBE_PERIOD;
}

static inline struct spin spin_begin(struct spinner *spinner)
{
    weir_time budget = MAXIMUM(spin_budget(SPIN_LONGEST, spinner->failures), LOOK_TIME);
    weir_time now = clock_rough();
    return (struct spin){spinner, now, now, budget, now};
}

/* For a joiner, whose park costs two hand-overs. It learns nothing, and so needs no spin_end. */
static inline struct spin spin_begin_fixed(void)
{
    weir_time now = clock_rough();
    return (struct spin){NULL, now, now, SPIN_LONGEST, now};
}

/* Pauses briefly. Returns false once the budget is spent. */
static inline bool spin_continues(struct spin *spin)
{
    spin->now = spin_once();
    return !rough_elapsed(spin->start, spin->now, spin->budget);
}

/* Returns true once in each period, for a check that costs too much to make at every pause. */
static inline bool spin_period_has_passed(struct spin *spin, weir_time period)
{
    if (!rough_elapsed(spin->period_start, spin->now, period))
        return false;
    spin->period_start = spin->now;
    return true;
}

/* Records whether the spin spared the thread a park, and returns that. */
static inline bool spin_end(struct spin *spin, bool has_paid)
{
    spin->spinner->failures = has_paid ? 0 : spin->spinner->failures + 1;
    return has_paid;
}

/* Threads that yield to each other switch several times faster than they wake. Call the second
 * after each such yield. */
bool spin_may_yield(const struct spin *spin);
void spin_note_yield(const struct spin *spin);

/* How long to sleep between two looks at something that cannot wake the thread. */
static inline weir_time nap_for_age(weir_time age, weir_time longest)
{
    return MINIMUM(MAXIMUM(age / NAPS_IN_AGE, WAKE_TIME), longest);
}

/* ---- In a team ----
 *
 * Spins that keep failing show that the members lack CPUs. A park at each step would then cost more
 * than the step, so the thread offers its CPU while it spins, and the teams take turns. That ends
 * if whoever takes the CPU keeps it: beside such a thread, each offer would lose a whole time
 * slice. */

static inline weir_time spin_team_patience(const struct spinner *spinner)
{
    return SLOW_WAKE_TIME >> 2 * spinner->team_failures;
}

static inline bool spin_is_in_crowd(const struct spinner *spinner)
{
    return spinner->team_failures == SPIN_FAILURES_IN_CROWD;
}

static inline struct spin spin_begin_in_team(struct spinner *spinner)
{
    weir_time now = clock_rough();
    weir_time budget = spin_is_in_crowd(spinner) ? SLOW_WAKE_TIME : spin_team_patience(spinner);
    return (struct spin){spinner, now, now, budget, now};
}

static inline bool spin_continues_in_team(struct spin *spin)
{
    struct spinner *spinner = spin->spinner;
    if (UNLIKELY(spin_is_in_crowd(spinner)) &&
        rough_elapsed(spin->start, spin->now, spin_team_patience(spinner))) {
        os_thread_yield();
        if (rough_elapsed(spin->now, clock_rough(), TIME_SLICE))
            spinner->team_failures = 0;
    }
    return spin_continues(spin);
}

/* As spin_end, but optional. */
static inline bool spin_end_in_team(struct spin *spin, bool has_paid)
{
    if (!spin_is_in_crowd(spin->spinner))
        spin->spinner->team_failures = has_paid ? 0 : spin->spinner->team_failures + 1;
    return has_paid;
}

#endif
