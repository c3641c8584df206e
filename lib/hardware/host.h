/* host.h: the topology of this machine, loaded at most once in a process. */
#ifndef HARDWARE_HOST_H
#define HARDWARE_HOST_H

#include "hardware/topology.h"

/* Whether hwloc may be asked about these CPUs. It costs one system call. */
bool host_is_readable(const struct cpu_mask *mask);
/* Gives the whole machine, which is never changed or freed; unknown if hwloc cannot load it.
 * Ask host_is_readable first. 0 or -ENOMEM. */
int host_topology(const struct topology **topology);

/* Held across fork, so that a child never inherits a load that is half done. */
void host_lock(void);
void host_unlock(void);

#endif
