/* system.h: what weir asks of the system about its CPUs and its privileges. */
#ifndef PLATFORM_SYSTEM_H
#define PLATFORM_SYSTEM_H

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

static inline bool system_filters_calls(void)
{
#ifdef __linux__
    return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
#else
    return false;
#endif
}

/* A variable of the environment, or NULL in a program that has more privileges than its caller. */
static inline const char *system_setting(const char *name)
{
#ifdef __APPLE__
    return issetugid() ? NULL : getenv(name);
#else
    return secure_getenv(name);
#endif
}

/* -1 if the system will not say. */
static inline int system_current_cpu(void)
{
#ifdef __APPLE__
    return -1;
#else
    return sched_getcpu();
#endif
}

/* The next two take a bit for each CPU, in `size` bytes of unsigned longs. macOS has no affinity.
 */
static inline bool system_get_affinity(int os_id, size_t size, void *bits)
{
#ifdef __APPLE__
    (void)os_id, (void)size, (void)bits;
    return false;
#else
    return sched_getaffinity(os_id, size, bits) == 0;
#endif
}

static inline void system_set_affinity(int os_id, size_t size, const void *bits)
{
#ifdef __APPLE__
    (void)os_id, (void)size, (void)bits;
#else
    sched_setaffinity(os_id, size, bits);
#endif
}

#endif
