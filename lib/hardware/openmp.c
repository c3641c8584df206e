/* openmp.c: finds an OpenMP runtime without linking to one, and reads its places. */
#include "hardware/openmp.h"

#include "platform/loader.h"

#include <stdlib.h>
#include <unistd.h>

WEAK_HOOK void GOMP_barrier(void); /* LLVM's and Intel's runtimes have it too */
WEAK_HOOK int omp_get_num_places(void);
WEAK_HOOK int omp_get_place_num_procs(int place);
WEAK_HOOK void omp_get_place_proc_ids(int place, int *cpus);

static const char *const openmp_stems[] = {"libgomp", "libomp", "libiomp5", NULL};

/* A weak symbol misses a runtime that came after weir, or that a plugin loaded for itself. */
static loader_function openmp_find(loader_function linked, const char *name)
{
    return linked ? linked : loader_find(openmp_stems, name);
}

#define OPENMP_FUNCTION(name) ((__typeof__(&(name)))openmp_find((loader_function)(name), #name))

bool openmp_is_loaded(void)
{
    return GOMP_barrier || loader_has(openmp_stems);
}

/* A question would start a runtime that has not started, so ask only if it could have bound us. */
static bool openmp_may_have_bound(const struct cpu_mask *mask)
{
    return (getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
            getenv("KMP_AFFINITY")) &&
           cpu_mask_count(mask) < sysconf(_SC_NPROCESSORS_CONF);
}

/* Adds all the places to *all, and returns whether the mask is one of them. */
static bool openmp_read_places(const struct cpu_mask *mask, struct cpu_mask *all)
{
    int (*count_places)(void) = OPENMP_FUNCTION(omp_get_num_places);
    int (*count_cpus)(int) = OPENMP_FUNCTION(omp_get_place_num_procs);
    void (*list_cpus)(int, int *) = OPENMP_FUNCTION(omp_get_place_proc_ids);
    if (!count_places || !count_cpus || !list_cpus)
        return false;

    int *cpus = malloc(CPU_MASK_LIMIT * sizeof *cpus);
    bool is_a_place = false;
    for (int place = cpus ? count_places() : 0; place-- > 0;) {
        struct cpu_mask one = {0};
        int count = count_cpus(place);
        if (count > CPU_MASK_LIMIT)
            continue;
        list_cpus(place, cpus);
        for (int i = 0; i < count; i++) {
            cpu_mask_add(&one, cpus[i]);
            cpu_mask_add(all, cpus[i]);
        }
        is_a_place |= cpu_mask_equals(&one, mask);
    }
    free(cpus);
    return is_a_place;
}

COLD void openmp_widen_mask(struct cpu_mask *mask)
{
    struct cpu_mask own, all = {0};

    if (!openmp_may_have_bound(mask) || !openmp_is_loaded() || !cpu_mask_of(0, &own))
        return;
    if (openmp_read_places(mask, &all))
        *mask = all;
    /* LLVM's runtime binds each thread the first time that it asks. */
    cpu_mask_apply(&own);
}
