/* waits.c: a user's program whose tasks fork, wait and share threads. It says whether they are
 * pinned. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <sched.h>
#include <weir.h>

/* Names that the library has inside it. */
int trace, current_thread, plan_make, switch_stacks;

static int count_cpus(void)
{
    cpu_set_t mask;
    return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : -1;
}

static int nap(void *unused)
{
    (void)unused;
    return weir_sleep(WEIR_MS(1));
}

static int nap_twice(void *unused)
{
    return weir_both(nap, unused, nap, unused);
}

static void note_cpus(int worker, void *cpus)
{
    if (worker == 0)
        *(int *)cpus = count_cpus();
}

int main(void)
{
    int cpus = 0;
    weir_pool *pool;
    weir_group *group;
    if (weir_pool_create(&pool, &(weir_pool_options){.on_start = note_cpus, .arg = &cpus}) ||
        weir_group_create(&group, &(weir_group_options){.pool = pool, .share_threads = true}))
        return 1;
    int workers = weir_pool_workers(pool), status = 0;
    for (int i = 0; i < 20 && status == 0; i++)
        status = weir_group_spawn(group, nap_twice, NULL);
    status |= weir_group_destroy(group);
    status |= weir_pool_destroy(pool);
    printf("%d workers, %s\n", workers, cpus < count_cpus() ? "pinned" : "unpinned");
    return status != 0;
}
