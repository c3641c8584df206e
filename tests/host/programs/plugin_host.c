/* plugin_host.c: loads plugin.c, and unloads it while its task runs. With LINKS_WEIR, other threads
 * instead make pools while the plugin's constructor holds the loader's lock. */
#include "process.h"

#include <dlfcn.h>

void host_meet_constructor(void);

#ifdef LINKS_WEIR
static outside_thread maker;
static cpu_set_t whole_mask;

static int make_a_pool(void *mask)
{
    CHECK_EQ(sched_setaffinity(0, sizeof(cpu_set_t), mask), 0);
    destroy_pool(make_pool_with((weir_pool_options){.pinning = WEIR_PIN_CORES}));
    return 0;
}

static int use_the_default_pool(void *unused)
{
    CHECK_LE(1, weir_pool_workers(NULL));
    return pause() | succeed(unused);
}

/* Leaves the maker of the default pool finished, or waiting for the loader. */
void host_meet_constructor(void)
{
    start_thread(&maker, make_a_pool, &whole_mask);
    CHECK_EQ(join_thread(&maker), 0);
    CHECK_EQ(setenv("OMP_PROC_BIND", "true", 1), 0);
    start_blocked_thread(&maker, use_the_default_pool, NULL);
}

/* So that weir suspects OpenMP of having bound this thread, and must look for its places. */
static void prepare(void)
{
    cpu_set_t one;
    CHECK_EQ(sched_getaffinity(0, sizeof whole_mask, &whole_mask), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(unsetenv("OMP_PROC_BIND") | unsetenv("OMP_PLACES"), 0);
    CHECK(dlopen("libgomp.so.1", RTLD_NOW) != NULL);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}
#else
void host_meet_constructor(void)
{
}

static void prepare(void)
{
}
#endif

int main(int argc, char **argv)
{
    static counter ticks;
    CHECK_EQ(argc, 2);
    prepare();
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK_STR(plugin ? "" : dlerror(), "");
    void (*plugin_main)(counter *) = (void (*)(counter *))(uintptr_t)dlsym(plugin, "plugin_main");
    CHECK(plugin_main != NULL);
    plugin_main(&ticks);
#ifndef LINKS_WEIR
    CHECK_EQ(dlclose(plugin), 0);
#endif
    hold_until_count(&ticks, count_of(&ticks) + 20);
    return 0;
}
