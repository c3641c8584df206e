/* counters.c: a worker's changes of mode, which also feed the trace. */
#include "base/counters.h"

#include "base/trace.h"
#include "platform/clock.h"

void counters_start(struct counters *counters)
{
    atomic_set(&counters->ledgers[0].since, clock_now(), RELAXED);
}

enum mode counters_switch(struct counters *counters, enum mode mode)
{
    uint64_t switches = atomic_get(&counters->switches, RELAXED);
    struct ledger *old = &counters->ledgers[switches % 2],
                  *next = &counters->ledgers[~switches % 2];
    enum mode before = atomic_get(&old->mode, RELAXED);
    weir_time since = atomic_get(&old->since, RELAXED), now = clock_now();
    if (trace_is_on() && before != MODE_BUSY)
        trace_note(counters, before == MODE_ASLEEP ? EVENT_ASLEEP : EVENT_STEALING, since, now);
    if (mode == MODE_ASLEEP)
        counter_add(&counters->parks, 1);

    /* Release: pairs with counters_read(), which sees `switches` move if it meets any of these. */
    atomic_set_unannounced(&next->mode, mode, RELEASE);
    atomic_set_unannounced(&next->since, now, RELEASE);
    for (enum mode each = 0; each < MODE_COUNT; each++) {
        weir_time total = atomic_get(&old->totals[each], RELAXED);
        atomic_set_unannounced(&next->totals[each], total + (each == before ? now - since : 0),
                               RELEASE);
    }
    atomic_set_unannounced(&counters->switches, switches + 1, RELEASE);
    return before;
}

void counters_note_steal(struct counters *counters)
{
    if (trace_is_on()) {
        weir_time now = clock_now();
        trace_note(counters, EVENT_STEAL, now, now);
    }
    counter_add(&counters->steals, 1);
}

void counters_read(struct counters *counters, struct reading *reading)
{
    weir_time totals[MODE_COUNT];
    uint64_t switches;
    /* Acquire: pairs with counters_switch(). */
    do {
        switches = atomic_get(&counters->switches, ACQUIRE);
        struct ledger *ledger = &counters->ledgers[switches % 2];
        reading->mode = atomic_get(&ledger->mode, ACQUIRE);
        reading->mode_since = atomic_get(&ledger->since, ACQUIRE);
        for (enum mode each = 0; each < MODE_COUNT; each++)
            totals[each] = atomic_get(&ledger->totals[each], ACQUIRE);
        reading->stats.completed = counters_completed(counters);
        reading->stats.steals_won = atomic_get(&counters->steals, RELAXED);
        reading->stats.steals_lost = atomic_get(&counters->failed_steals, RELAXED);
        reading->stats.parks = atomic_get(&counters->parks, RELAXED);
        reading->time = clock_now();
    } while (switches != atomic_get(&counters->switches, RELAXED));
    totals[reading->mode] += reading->time - reading->mode_since;
    reading->stats.busy = totals[MODE_BUSY];
    reading->stats.stealing = totals[MODE_STEALING];
    reading->stats.asleep = totals[MODE_ASLEEP];
}
