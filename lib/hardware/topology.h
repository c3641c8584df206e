/* topology.h: what placement needs to know about CPUs, as a plain array that outlives hwloc. */
#ifndef HARDWARE_TOPOLOGY_H
#define HARDWARE_TOPOLOGY_H

#include "hardware/cpu_mask.h"

/* What CPUs can share. On most machines, the widest is first. */
enum topology_level {
    TOPOLOGY_PACKAGE,
    TOPOLOGY_NODE,
    TOPOLOGY_L3,
    TOPOLOGY_L2,
    TOPOLOGY_CORE,
    TOPOLOGY_LEVELS
};

struct topology_cpu {
    int number;                 /* the kernel's */
    int kind;                   /* 0 is the fastest */
    int place[TOPOLOGY_LEVELS]; /* which package, node and so on; -1 if it has none */
};

/* Fastest kind first. Within a kind, the CPUs that share a place are adjacent.
 * With no CPUs, it means that the topology is unknown. */
struct topology {
    int count;
    struct topology_cpu *cpus;
};

/* Makes an empty topology with room for `count` CPUs. 0 or -ENOMEM, as for the next two. */
int topology_reserve(struct topology *topology, int count);
/* The CPUs of a mask, as equal cores that share nothing. */
int topology_flat(struct topology *topology, const struct cpu_mask *mask);
/* The part of `whole` inside a mask; unknown if the mask has a CPU that `whole` lacks. */
int topology_within(struct topology *part, const struct topology *whole,
                    const struct cpu_mask *mask);
void topology_free(struct topology *topology);

/* How many CPUs, from the first on, share its place at this level. */
int topology_run(const struct topology_cpu *cpus, int count, enum topology_level level);
/* How many such runs there are. */
int topology_runs(const struct topology_cpu *cpus, int count, enum topology_level level);
/* How many CPUs, from the first on, are of its kind. */
int topology_kind_run(const struct topology_cpu *cpus, int count);
/* From 0, for two threads of one core, to TOPOLOGY_LEVELS. */
int topology_distance(const struct topology_cpu *one, const struct topology_cpu *other);

#endif
