/* host_hwloc.c: reads this machine through hwloc. */
#include "hardware/host.h"

#include "hardware/discovery.h"
#include "platform/compat_hwloc.h"
#include "platform/compiler.h"
#include "platform/environment.h"

#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Without sysfs, hwloc complains on stderr. It also reads files that the environment names, which a
 * privileged program must not do. */
bool host_is_readable(const struct cpu_mask *mask)
{
    char path[80];

    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings",
             cpu_mask_next(mask, 0));
    return getauxval(AT_SECURE) == 0 && access(path, R_OK) == 0;
}

static int host_start_hwloc(void *source)
{
    return hwloc_topology_init(source) == 0 ? 0 : -ENOMEM;
}

/* hwloc opens all its plugins as it starts, and only this variable stops that. They find devices,
 * take milliseconds, and need the loader's lock, whose holder may be waiting for this pool. */
COLD int host_load(struct topology *machine)
{
    static char no_plugins[] = "HWLOC_PLUGINS_PATH=";
    hwloc_topology_t source;

    if (environment_call_with(no_plugins, host_start_hwloc, (void *)&source) != 0)
        return -ENOMEM;
    hwloc_topology_set_flags(source, compat_thrifty_flags(compat_may_have_kinds()));
    int status = discovery_load(machine, source);
    hwloc_topology_destroy(source);
    return status == -ENOMEM ? status : 0;
}
