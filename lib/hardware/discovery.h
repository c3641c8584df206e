/* discovery.h: turns hwloc's picture of a machine into a topology. */
#ifndef HARDWARE_DISCOVERY_H
#define HARDWARE_DISCOVERY_H

#include "hardware/topology.h"

#include <hwloc.h>

/* Loads `source`, which is initialised and may have been given flags, or a synthetic or XML
 * description. Returns 0, -ENOMEM, or -EINVAL if hwloc cannot load it or a CPU's number is past the
 * limit. */
int discovery_load(struct topology *topology, hwloc_topology_t source);

#endif
