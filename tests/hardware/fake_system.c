/* fake_system.c: the linker's --wrap sends the library's calls here. */
#include "fake_system.h"

#include "test.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters

struct fake_system fake_system;

static int refuse(int error)
{
    errno = error;
    return -1;
}

static bool allocation_fails(void)
{
    return fake_system.failing_allocation > 0 && --fake_system.failing_allocation == 0;
}

WRAP(void *, malloc, (size_t size))
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

WRAP(int, access, (const char *path, int mode))
{
    if (fake_system.hides_sys && strncmp(path, "/sys/", 5) == 0)
        return refuse(ENOENT);
    return __real_access(path, mode);
}

WRAP(int, open, (const char *path, int flags, ...))
{
    char moved[2 * PATH_MAX];

    /* A coverage build writes its counts at exit. */
    if (strstr(path, ".gcda"))
        return openat(AT_FDCWD, path, flags, 0666);
    CHECK(!(flags & O_CREAT));
    snprintf(moved, sizeof moved, "%s%s", fake_system.root ? fake_system.root : "", path);
    return openat(AT_FDCWD, moved, flags);
}

WRAP(int, open64, (const char *path, int flags, ...))
{
    return __wrap_open(path, flags);
}

WRAP(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *set))
{
    if (fake_system.hides_affinity)
        return refuse(EPERM);
    if (!fake_system.mask)
        return __real_sched_getaffinity(thread, size, set);
    memcpy(set, thread && fake_system.others_mask ? fake_system.others_mask : fake_system.mask,
           size);
    return 0;
}

WRAP(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *set))
{
    fake_system.pin_requests++;
    if (fake_system.refuses_pinning)
        return refuse(EPERM);
    if (!fake_system.mask)
        return __real_sched_setaffinity(thread, size, set);
    memcpy(fake_system.mask, set, size);
    return 0;
}

WRAP(int, prctl, (int option, ...))
{
    return option == PR_GET_SECCOMP && fake_system.has_filter ? SECCOMP_MODE_FILTER : 0;
}

WRAP(int, hwloc_topology_init, (hwloc_topology_t * topology))
{
    fake_system.topology_loads++;
    return __real_hwloc_topology_init(topology);
}
