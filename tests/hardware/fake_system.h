/* fake_system.h: changes what the system tells the library. Zeroed, it changes nothing. */
#ifndef TESTS_HARDWARE_FAKE_SYSTEM_H
#define TESTS_HARDWARE_FAKE_SYSTEM_H

#include "hardware/cpu_mask.h"

#include <stdatomic.h>

struct fake_system {
    const char *root;      /* the library opens its files under this directory */
    struct cpu_mask *mask; /* stands in for the affinity of every thread */
    bool hides_sys;
    bool hides_affinity;
    bool refuses_pinning;
    bool has_filter;
    struct cpu_mask *others_mask; /* if set, that of a thread which is named by its id */
    int failing_allocation;       /* counts down; the allocation that takes it to 0 fails */

    atomic_int pin_requests;
    atomic_int topology_loads;
};

extern struct fake_system fake_system;

#endif
