/* vitals.h: what the kernel knows of a thread, which is named by its id there. */
#ifndef PLATFORM_VITALS_H
#define PLATFORM_VITALS_H

#include <weir.h>

/* The calling thread's id, which is never 0. */
int vitals_own_id(void);
/* How many pages the calling thread has faulted in. */
long vitals_own_page_faults(void);
/* The CPU time that a thread has used, or 0 if it has ended. */
weir_time vitals_cpu_time(int id);
/* How often the calling thread has gone to sleep. */
long vitals_own_sleeps(void);

struct vitals {
    bool is_asleep;        /* and not running, or waiting only for a CPU */
    long sleeps;           /* so far */
    weir_time queued_time; /* that it has waited for a CPU, up to when it last ran; -1 if unknown */
};

/* This opens files. False if they cannot be read. */
bool vitals_read(int id, struct vitals *vitals);

#endif
