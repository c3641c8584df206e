/* load.c: a C program that starts weir, and only then opens the plugin that it is given, with
 * whatever runtime that needs, and calls its plugin_main. */
#include "fixtures.h"

#include <dlfcn.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    CHECK_EQ(setrlimit(RLIMIT_CORE, &(struct rlimit){0}), 0);
    run_in_new_pool(2, sleep_briefly, NULL);
    CHECK(!dlsym(RTLD_DEFAULT, "__cxa_get_globals") && !dlsym(RTLD_DEFAULT, "GOMP_barrier"));

    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    CHECK_STR(plugin ? "" : dlerror(), "");
    void (*plugin_main)(void) = (void (*)(void))(uintptr_t)dlsym(plugin, "plugin_main");
    CHECK(plugin_main != NULL);
    plugin_main();

    CHECK_EQ(dlclose(plugin), 0);
    run_in_new_pool(2, sleep_briefly, NULL);
    return 0;
}
