/* libomp.c: LLVM's OpenMP runtime is loaded but has not started, and the machine seems to have more
 * CPUs than the process may use. weir then asks for the places, which must not bind the caller. */
#include "fixtures.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdlib.h>

long __real_sysconf(int name);
long __wrap_sysconf(int name);

long __wrap_sysconf(int name)
{
    return __real_sysconf(name) + (name == _SC_NPROCESSORS_CONF);
}

static int keep_own_mask(void *unused)
{
    cpu_set_t before, after;
    CHECK_EQ(sched_getaffinity(0, sizeof before, &before), 0);
    destroy_pool(make_pool(0));
    CHECK_LE(1, weir_pool_workers(NULL));
    CHECK_EQ(sched_getaffinity(0, sizeof after, &after), 0);
    CHECK(CPU_EQUAL(&before, &after));
    return succeed(unused);
}

int main(void)
{
    enum { SKIPPED = 77 };
    outside_thread thread;
    CHECK_EQ(setenv("OMP_PROC_BIND", "true", 1) | setenv("OMP_PLACES", "threads", 1), 0);
    if (!dlopen("libomp.so.5", RTLD_NOW))
        return SKIPPED;
    keep_own_mask(NULL);
    start_thread(&thread, keep_own_mask, NULL);
    return join_thread(&thread);
}
