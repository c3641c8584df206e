/* spinner.h: decides how long a thread spins before it sleeps. Spinning pays only while the
 * thread it waits for has a CPU, so the budget halves each time it fails. */
#ifndef BASE_SPINNER_H
#define BASE_SPINNER_H

#include "platform/atomic.h"
#include "platform/clock.h"

#define SPIN_LONGEST WEIR_US(50)
enum { SPIN_MOST_HALVINGS = 6, SPIN_PROBE_PERIOD = 32, SPIN_BEATS = 2 };

/* Zeroed is the full budget. */
struct spinner {
    unsigned failures; /* in a row */
};

static inline weir_time spinner_budget(const struct spinner *spinner)
{
    /* A short spin may never succeed again, so try a full one now and then. */
    unsigned halvings = spinner->failures % SPIN_PROBE_PERIOD;
    return SPIN_LONGEST >> MINIMUM(halvings, (unsigned)SPIN_MOST_HALVINGS);
}

static inline void spinner_learn(struct spinner *spinner, bool paid)
{
    spinner->failures = paid ? 0 : spinner->failures + 1;
}

/* Pauses briefly, and returns the rough time. */
static inline weir_time spin_once(void)
{
    for (int beat = 0; beat < SPIN_BEATS; beat++)
        cpu_relax();
    return clock_rough();
}

static inline void spin_out(weir_time since, weir_time duration)
{
    while (!rough_elapsed(since, spin_once(), duration))
        continue;
}

#endif
