/* kinds.h: sorts CPUs into kinds that really differ in speed. */
#ifndef HARDWARE_KINDS_H
#define HARDWARE_KINDS_H

#include <hwloc.h>

/* Returns, for each of hwloc's kinds and lastly for a CPU of none, weir's kind: 0 is the fastest.
 * `*count` is how many hwloc has ranked. Free the result, which is NULL if memory is short. */
int *kinds_merge(hwloc_topology_t source, int *count);

#endif
