/* hwloc.h: the installed hwloc, with the one call of weir's that hwloc 3 has changed. */
#ifndef TESTS_HARDWARE_HWLOC3_H
#define TESTS_HARDWARE_HWLOC3_H

#define hwloc_cpukinds_get_info installed_cpukinds_get_info
#include_next <hwloc.h>
#undef hwloc_cpukinds_get_info

#if HWLOC_API_VERSION < 0x00030000
#undef HWLOC_API_VERSION
#define HWLOC_API_VERSION 0x00030000

struct hwloc_infos_s {
    struct hwloc_info_s *array;
    unsigned count;
};
#endif

int hwloc_cpukinds_get_info(hwloc_topology_t topology, unsigned kind, hwloc_bitmap_t cpus,
                            int *efficiency, struct hwloc_infos_s **infos, unsigned long flags);

#endif
