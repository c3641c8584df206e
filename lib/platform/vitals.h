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
/* False if the kernel says that the thread is running, or is waiting only for a CPU. */
bool vitals_is_blocked(int id);

#endif
