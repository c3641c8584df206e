/* openmp.h: what placement must know about an OpenMP runtime in the same process. */
#ifndef HARDWARE_OPENMP_H
#define HARDWARE_OPENMP_H

#include "hardware/cpu_mask.h"

bool openmp_is_loaded(void);
/* Takes a thread's mask. If OpenMP has bound the thread to one of its places, widens
 * that to all of them, which OpenMP chose from the mask that the process started with. It may wait
 * for the loader's lock, so hold none of weir's. */
void openmp_widen_mask(struct cpu_mask *mask);

#endif
