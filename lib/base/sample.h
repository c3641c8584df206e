/* sample.h: tells whether a thread is blocked in the kernel, from two looks at it in a row. */
#ifndef BASE_SAMPLE_H
#define BASE_SAMPLE_H

#include "platform/vitals.h"

/* The last look at a thread. Zeroed, there has been none. */
struct sample {
    int os_id;
    weir_time time, cpu_time;
};

/* Takes a new look. The thread's CPU time is cheap to read and its state is not, so the state is
 * read only for a thread that has been off its CPU for most of the time since the last look. */
static inline bool sample_shows_blocked(struct sample *sample, int os_id, weir_time now)
{
    struct sample last = *sample;
    *sample = (struct sample){os_id, now, vitals_cpu_time(os_id)};
    weir_time elapsed = now - last.time;
    return last.os_id == os_id && 2 * (sample->cpu_time - last.cpu_time) < elapsed &&
           vitals_is_blocked(os_id);
}

#endif
