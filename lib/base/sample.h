/* sample.h: tells whether a thread is blocked in the kernel, from a series of looks at it. */
#ifndef BASE_SAMPLE_H
#define BASE_SAMPLE_H

#include "base/prober.h"
#include "platform/vitals.h"

/* What the looks at a thread have shown. Zeroed, there has been none. */
struct sample {
    int os_id;
    weir_time time, cpu_time; /* at the last look */
    weir_time last_ran;       /* the last look at which its CPU time had grown */
    /* The first of the latest looks that all found it awake, but mostly off its CPU. */
    weir_time first_time, first_cpu_time;
    struct vitals first_vitals;
};

/* Takes a new look. True if the thread is asleep, or has mostly been so of late. Where its state
 * cannot be read: if it has had no CPU time for long. */
bool sample_shows_blocked(struct sample *sample, struct prober *prober, int os_id);
/* From one look: true only if the kernel says that it is asleep now. */
bool sample_shows_asleep(struct prober *prober, int os_id);

#endif
