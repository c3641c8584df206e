/* unload.c: a host that loads the library named by its argument, and unloads it while tasks run. */
#include "test.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <weir.h>

static __typeof__(weir_spawn) *loaded_spawn;
static __typeof__(weir_sleep) *loaded_sleep;
static __typeof__(weir_both) *loaded_both;
static atomic_int ticks;
static pthread_barrier_t unloading;

static void look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    CHECK(address != NULL);
    memcpy(function, (void *)&address, sizeof address);
}

static int tick(void *unused)
{
    (void)unused;
    atomic_fetch_add(&ticks, 1);
    return 0;
}

static int tick_for_ever(void *unused)
{
    while (loaded_sleep(WEIR_US(100)) == 0)
        tick(unused);
    return 1;
}

/* A thread that has been an external thread runs the library's code once more as it ends. */
static void *visit_and_outlive(void *unused)
{
    CHECK_EQ(loaded_both(tick, unused, tick, unused), 0);
    pthread_barrier_wait(&unloading);
    pthread_barrier_wait(&unloading);
    return NULL;
}

static void load_use_and_unload(const char *path, weir_task **task)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library != NULL);
    if (loaded_spawn == NULL) {
        look_up(library, "weir_spawn", (void *)&loaded_spawn);
        look_up(library, "weir_sleep", (void *)&loaded_sleep);
        look_up(library, "weir_both", (void *)&loaded_both);
    }
    CHECK_EQ(loaded_spawn(NULL, tick_for_ever, NULL, task), 0);
    pthread_t external;
    CHECK_EQ(pthread_create(&external, NULL, visit_and_outlive, NULL), 0);
    pthread_barrier_wait(&unloading);
    CHECK_EQ(dlclose(library), 0);
    pthread_barrier_wait(&unloading);
    CHECK_EQ(pthread_join(external, NULL), 0);
    for (int target = atomic_load(&ticks) + 20; atomic_load(&ticks) < target;)
        sched_yield();
}

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 2);
    CHECK_EQ(pthread_barrier_init(&unloading, NULL, 2), 0);
    static weir_task *tasks[3];
    for (int round = 0; round < 3; round++)
        load_use_and_unload(argv[1], &tasks[round]);
    return 0;
}
