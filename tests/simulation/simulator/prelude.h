/* prelude.h: comes first in whatever runs on simulated threads. It gives each of them its own list
 * of forks, and makes the inline fork path take steps. */
#ifndef SIMULATOR_PRELUDE_H
#define SIMULATOR_PRELUDE_H

#include "simulator/atomics.h"

/* Thieves keep its address, so it cannot be copied in and out like the other thread-locals. */
#define weir_forks_v1_ (*simulated_forks)
#define __atomic_load_n(address, order) atomic_get(address, order)
#define __atomic_store_n(address, value, order) atomic_set(address, value, order)
#include <weir.h>

#endif
