/* ration.h: keeps the threads of all pools to half of what the system's limits leave for them.
 *
 * No thread starts on demand once weir holds as much of a limit as is still free. Measuring that
 * takes a few files, so one measurement allows several threads: at most as many as are held. */
#ifndef BASE_RATION_H
#define BASE_RATION_H

#include "base/prober.h"
#include "hardware/ceilings.h"

/* By the last measurement. */
extern ATOMIC(bool) ration_half_is_spent;

/* Counts a thread that is about to start with this stack size, if the limits allow one. Returns
 * CEILING_COUNT if they do, and otherwise the one that does not. */
enum ceiling ration_take(struct prober *prober, size_t stack_size);
/* Counts threads that start regardless, or, with a negative number, ones that have ended. */
void ration_count(int threads, size_t stack_size);
void ration_after_fork_in_child(void);

#endif
