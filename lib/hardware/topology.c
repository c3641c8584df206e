/* topology.c: makes and measures arrays of CPUs. */
#include "hardware/topology.h"

#include "platform/compiler.h"

#include <errno.h>
#include <stdlib.h>

int topology_reserve(struct topology *topology, int count)
{
    *topology = (struct topology){.cpus = calloc((size_t)count, sizeof *topology->cpus)};
    return topology->cpus ? 0 : -ENOMEM;
}

COLD int topology_flat(struct topology *topology, const struct cpu_mask *mask)
{
    int count = cpu_mask_count(mask);

    if (topology_reserve(topology, count) != 0)
        return -ENOMEM;
    for (int number = -1; topology->count < count;) {
        number = cpu_mask_next(mask, number + 1);
        topology->cpus[topology->count++] =
            (struct topology_cpu){.number = number, .place = {-1, -1, -1, -1, number}};
    }
    return 0;
}

COLD int topology_within(struct topology *part, const struct topology *whole,
                         const struct cpu_mask *mask)
{
    int count = cpu_mask_count(mask);

    if (topology_reserve(part, count) != 0)
        return -ENOMEM;
    for (int i = 0; i < whole->count && part->count < count; i++) {
        if (cpu_mask_has(mask, whole->cpus[i].number))
            part->cpus[part->count++] = whole->cpus[i];
    }
    if (part->count < count)
        topology_free(part);
    return 0;
}

void topology_free(struct topology *topology)
{
    free(topology->cpus);
    *topology = (struct topology){0};
}

int topology_run(const struct topology_cpu *cpus, int count, enum topology_level level)
{
    int run = 1;

    while (run < count && cpus[run].place[level] == cpus[0].place[level])
        run++;
    return run;
}

int topology_runs(const struct topology_cpu *cpus, int count, enum topology_level level)
{
    int runs = 0;

    for (int i = 0; i < count; i += topology_run(cpus + i, count - i, level))
        runs++;
    return runs;
}

int topology_kind_run(const struct topology_cpu *cpus, int count)
{
    int run = 1;

    while (run < count && cpus[run].kind == cpus[0].kind)
        run++;
    return run;
}

/* Counting what differs needs no order of levels: a NUMA node may hold caches, or lie in one. */
int topology_distance(const struct topology_cpu *one, const struct topology_cpu *other)
{
    int distance = 0;

    for (int level = 0; level < TOPOLOGY_LEVELS; level++)
        distance += one->place[level] != other->place[level];
    return distance;
}
