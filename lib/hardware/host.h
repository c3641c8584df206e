/* host.h: the topology of this machine, loaded at most once in a process. */
#ifndef HARDWARE_HOST_H
#define HARDWARE_HOST_H

#include "hardware/topology.h"

/* Whether hwloc may be asked about these CPUs. It costs one system call. */
bool host_is_readable(const struct cpu_mask *mask);
/* Ask that first. Loads the whole machine; unknown if hwloc cannot. 0 or -ENOMEM. */
int host_load(struct topology *machine);
/* The same, but it loads only the first time, and the result is never changed or freed. */
int host_topology(const struct topology **topology);

/* Held across fork, so that a child never inherits a load that is half done. */
void host_lock(void);
void host_unlock(void);

#endif
