/* spinner.h: decides how long a thread spins before it parks. Spinning pays only while the thread
 * that it waits for has a CPU, so the budget halves each time a spin fails. */
#ifndef BASE_SPINNER_H
#define BASE_SPINNER_H

#include "platform/atomic.h"
#include "platform/clock.h"

#define SPIN_LONGEST WEIR_US(50)
/* Nobody can stand in for a late member of a team. If their spins were shorter than a wake-up,
 * which is slow in a virtual machine, members would park and wake each other in turn for good. */
#define SPIN_IN_TEAM WEIR_US(250)
enum { SPIN_MOST_HALVINGS = 6, SPIN_PROBE_PERIOD = 32 };

/* What one thread has learnt from its spins. Zeroed, it has the full budget. */
struct spinner {
    unsigned failures; /* in a row */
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

static inline struct spin spin_begin(struct spinner *spinner)
{
    /* A short spin may never succeed again, so a full one is tried now and then. */
    unsigned halvings =
        MINIMUM(spinner->failures % SPIN_PROBE_PERIOD, (unsigned)SPIN_MOST_HALVINGS);
    weir_time now = clock_rough();
    return (struct spin){spinner, now, now, SPIN_LONGEST >> halvings, now};
}

/* For a joiner, whose park costs two hand-overs. It learns nothing, and so needs no spin_end. */
static inline struct spin spin_begin_fixed(void)
{
    weir_time now = clock_rough();
    return (struct spin){NULL, now, now, SPIN_LONGEST, now};
}

/* It learns nothing, and so needs no spin_end. */
static inline struct spin spin_begin_in_team(void)
{
    weir_time now = clock_rough();
    return (struct spin){NULL, now, now, SPIN_IN_TEAM, now};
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

/* Spins until another thread sets the flag, or the budget is spent. Returns whether it is set. The
 * load is relaxed, so the caller must then acquire whatever the flag announces. */
static inline bool spin_until_set(struct spinner *spinner, ATOMIC(bool) * flag)
{
    struct spin spin = spin_begin(spinner);
    while (!atomic_get(flag, RELAXED) && spin_continues(&spin))
        continue;
    return spin_end(&spin, atomic_get(flag, RELAXED));
}

#endif
