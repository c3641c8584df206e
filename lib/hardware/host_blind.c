/* host_blind.c: stands in for host_hwloc.c in a build without hwloc, where no pool is pinned. */
#include "hardware/host.h"

#include "platform/compiler.h"

bool host_is_readable(const struct cpu_mask *mask)
{
    (void)mask;
    return false;
}

COLD int host_load(struct topology *machine)
{
    *machine = (struct topology){0};
    return 0;
}
