/* counters.c: a worker's stopwatches, which also feed the trace. */
#include "scheduler/counters.h"

#include "platform/clock.h"
#include "scheduler/trace.h"

/* Starts it if it is stopped, and stops it if it runs. */
static void stopwatch_press(ATOMIC(weir_time) * stopwatch, weir_time now)
{
    atomic_set(stopwatch, 2 * now + 1 - atomic_get(stopwatch, RELAXED), RELAXED);
}

static weir_time stopwatch_total(weir_time stopwatch, weir_time now)
{
    return stopwatch % 2 ? MAXIMUM(now - stopwatch / 2, 0) : stopwatch / 2;
}

static void counters_enter(struct counters *counters, enum mode mode, weir_time now)
{
    stopwatch_press(&counters->stopwatches[mode], now);
    atomic_set(&counters->mode, (int)mode, RELAXED);
    atomic_set(&counters->mode_since, now, RELAXED);
}

void counters_start(struct counters *counters)
{
    counters_enter(counters, MODE_BUSY, clock_now());
}

enum mode counters_switch(struct counters *counters, enum mode mode)
{
    enum mode before = (enum mode)atomic_get(&counters->mode, RELAXED);
    weir_time now = clock_now();
    if (trace_is_on() && before != MODE_BUSY)
        trace_note(before == MODE_ASLEEP ? EVENT_ASLEEP : EVENT_STEALING,
                   atomic_get(&counters->mode_since, RELAXED), now);
    if (mode == MODE_ASLEEP)
        counter_add(&counters->parks, 1);
    stopwatch_press(&counters->stopwatches[before], now);
    counters_enter(counters, mode, now);
    return before;
}

void counters_note_steal(struct counters *counters)
{
    if (trace_is_on()) {
        weir_time now = clock_now();
        trace_note(EVENT_STEAL, now, now);
    }
    counter_add(&counters->steals, 1);
}

void counters_read(struct counters *counters, struct reading *reading)
{
    weir_time stopwatches[MODE_COUNT], now;
    /* A reader that lost its CPU before reading the clock would run a stopped watch on. */
    do {
        reading->mode_since = atomic_get(&counters->mode_since, RELAXED);
        reading->mode = (enum mode)atomic_get(&counters->mode, RELAXED);
        for (int mode = 0; mode < MODE_COUNT; mode++)
            stopwatches[mode] = atomic_get(&counters->stopwatches[mode], RELAXED);
        reading->stats.completed = atomic_get(&counters->completed, RELAXED);
        reading->stats.steals_won = atomic_get(&counters->steals, RELAXED);
        reading->stats.steals_lost = atomic_get(&counters->failed_steals, RELAXED);
        reading->stats.parks = atomic_get(&counters->parks, RELAXED);
        now = clock_now();
    } while (reading->mode_since != atomic_get(&counters->mode_since, RELAXED));
    reading->time = now;
    reading->stats.busy = stopwatch_total(stopwatches[MODE_BUSY], now);
    reading->stats.stealing = stopwatch_total(stopwatches[MODE_STEALING], now);
    reading->stats.asleep = stopwatch_total(stopwatches[MODE_ASLEEP], now);
}
