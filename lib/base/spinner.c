/* spinner.c: whether spins may yield. Beside a thread that computes, each yield would lose a time
 * slice. So a slow one ends all of the process's yields for a while, and for four times as long if
 * it is not the first of late. */
#include "base/spinner.h"

static ATOMIC(weir_time) yields_paused_at, yields_pause; /* rough */

bool spin_may_yield(const struct spin *spin)
{
    return rough_elapsed(atomic_get(&yields_paused_at, RELAXED), spin->now,
                         atomic_get(&yields_pause, RELAXED));
}

void spin_note_yield(const struct spin *spin)
{
    if (!rough_elapsed(spin->now, clock_rough(), TIME_SLICE))
        return;
    weir_time since = atomic_get(&yields_paused_at, RELAXED),
              pause = atomic_get(&yields_pause, RELAXED);
    if (spin->now < since + pause)
        return;
    pause = spin->now - since > 2 * BURST_TIME ? TIME_SLICE : MAXIMUM(pause, TIME_SLICE);
    atomic_set(&yields_pause, MINIMUM(4 * pause, BURST_TIME), RELAXED);
    atomic_set(&yields_paused_at, clock_rough(), RELAXED);
}
