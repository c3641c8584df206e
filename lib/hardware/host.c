/* host.c: the topology of this machine, loaded at most once in a process. */
#include "hardware/host.h"

#include "hardware/discovery.h"
#include "platform/compat_hwloc.h"
#include "platform/environment.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

static pthread_mutex_t host_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct topology host_machine;
static bool host_loaded;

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
int host_load(struct topology *machine)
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

int host_topology(const struct topology **topology)
{
    host_lock();
    int status = host_loaded ? 0 : host_load(&host_machine);
    host_loaded = status == 0;
    host_unlock();

    *topology = &host_machine;
    return status;
}

void host_lock(void)
{
    pthread_mutex_lock(&host_mutex);
}

void host_unlock(void)
{
    pthread_mutex_unlock(&host_mutex);
}
