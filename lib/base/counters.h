/* counters.h: what a worker counts, and how its time divides. The thread that carries it
 * writes these, and any thread may read them. The clock is read only as it runs out of work, and
 * finds some again. */
#ifndef BASE_COUNTERS_H
#define BASE_COUNTERS_H

#include "platform/atomic.h"

#include <weir.h>

enum mode { MODE_BUSY, MODE_STEALING, MODE_ASLEEP, MODE_COUNT };

struct ledger {
    ATOMIC(enum mode) mode;
    ATOMIC(weir_time) since;
    ATOMIC(weir_time) totals[MODE_COUNT]; /* up to `since` */
};

struct counters {
    OWN_CACHE_LINE ATOMIC(uint64_t) completed;
    ATOMIC(uint64_t) completed_elsewhere; /* by threads that last carried it; any of them may add */
    ATOMIC(uint64_t) steals, failed_steals, parks;
    /* The worker fills one ledger while readers use the other, so neither ever waits. */
    ATOMIC(uint64_t) switches; /* its low bit says which is current */
    struct ledger ledgers[2];
    struct track *track; /* its row of the trace, or NULL */
};

/* The counters at one moment. */
struct reading {
    weir_worker_stats stats;
    enum mode mode;
    weir_time mode_since, time;
};

static inline uint64_t counters_completed(struct counters *counters)
{
    return atomic_get(&counters->completed, RELAXED) +
           atomic_get(&counters->completed_elsewhere, RELAXED);
}

/* For the thread that carries the worker. */
static inline enum mode counters_mode(struct counters *counters)
{
    uint64_t switches = atomic_get(&counters->switches, RELAXED);
    return atomic_get(&counters->ledgers[switches % 2].mode, RELAXED);
}

/* Starts the clock, in MODE_BUSY. */
void counters_start(struct counters *counters);
/* Returns the mode that it was in. Falling asleep counts as a park. */
enum mode counters_switch(struct counters *counters, enum mode mode);
void counters_note_steal(struct counters *counters);
void counters_read(struct counters *counters, struct reading *reading);

#endif
