/* compat_hwloc.h: one face for the parts of hwloc that differ between 2.5 and 3. */
#ifndef PLATFORM_COMPAT_HWLOC_H
#define PLATFORM_COMPAT_HWLOC_H

#include <hwloc.h>
#include <stdbool.h>

/* What hwloc says of one kind of CPU. */
struct kind_facts {
    int efficiency; /* -1 if there is no such kind, or hwloc cannot rank it */
    unsigned count;
    struct hwloc_info_s *infos;
};

struct kind_facts compat_kind_facts(hwloc_topology_t source, int kind);
/* The flags that keep hwloc from reading what weir does not use. Before 2.8 there are none. */
unsigned long compat_thrifty_flags(bool needs_kinds);
/* False if this processor is known to have one kind of core. */
bool compat_may_have_kinds(void);

#endif
