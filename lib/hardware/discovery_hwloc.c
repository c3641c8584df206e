/* discovery_hwloc.c: turns hwloc's picture of a machine into a topology. */
#include "hardware/discovery.h"

#include "hardware/kinds.h"
#include "platform/compiler.h"

#include <errno.h>
#include <stdlib.h>

static const hwloc_obj_type_t discovery_types[TOPOLOGY_LEVELS] = {
    [TOPOLOGY_PACKAGE] = HWLOC_OBJ_PACKAGE, [TOPOLOGY_NODE] = HWLOC_OBJ_NUMANODE,
    [TOPOLOGY_L3] = HWLOC_OBJ_L3CACHE,      [TOPOLOGY_L2] = HWLOC_OBJ_L2CACHE,
    [TOPOLOGY_CORE] = HWLOC_OBJ_CORE,
};

static void discovery_trim(hwloc_topology_t source)
{
    /* Each type that is filtered out saves reading several files for every CPU. */
    hwloc_topology_set_all_types_filter(source, HWLOC_TYPE_FILTER_KEEP_NONE);
    for (int level = 0; level < TOPOLOGY_LEVELS; level++)
        hwloc_topology_set_type_filter(source, discovery_types[level], HWLOC_TYPE_FILTER_KEEP_ALL);
    /* A NUMA node that matches no package or cache hangs from a die or a group. */
    hwloc_topology_set_type_filter(source, HWLOC_OBJ_DIE, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
    hwloc_topology_set_type_filter(source, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);

    /* Left alone, hwloc moves the caller to each CPU in turn to run CPUID there. CPUs outside
     * today's cpuset stay in, because the result is kept and the cpuset may grow. */
    unsigned long flags = hwloc_topology_get_flags(source) |
                          HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING |
                          HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
    hwloc_topology_set_flags(source, flags);
}

static int discovery_place(hwloc_obj_t cpu, hwloc_obj_type_t type)
{
    for (hwloc_obj_t above = cpu->parent; above; above = above->parent) {
        /* NUMA nodes are attached to the side of the tree. */
        hwloc_obj_t found = type == HWLOC_OBJ_NUMANODE ? above->memory_first_child : above;
        if (found && found->type == type)
            return (int)found->logical_index;
    }
    return -1;
}

static struct topology_cpu discovery_describe(hwloc_obj_t cpu, int kind, int cores)
{
    struct topology_cpu described = {.number = (int)cpu->os_index, .kind = kind};

    for (int level = 0; level < TOPOLOGY_LEVELS; level++)
        described.place[level] = discovery_place(cpu, discovery_types[level]);
    if (described.place[TOPOLOGY_CORE] < 0)
        described.place[TOPOLOGY_CORE] = cores + (int)cpu->logical_index;
    return described;
}

/* Lists the CPUs, fastest kind first. A CPU of no kind comes after all the others. */
static void discovery_list(struct topology *topology, hwloc_topology_t source, const int *merged,
                           int kinds)
{
    int cores = hwloc_get_nbobjs_by_type(source, HWLOC_OBJ_CORE);

    for (int kind = 0; kind <= merged[kinds]; kind++) {
        hwloc_obj_t cpu = hwloc_get_obj_by_type(source, HWLOC_OBJ_PU, 0);
        for (; cpu && cpu->os_index < CPU_MASK_LIMIT; cpu = cpu->next_cousin) {
            int index = kinds > 0 ? hwloc_cpukinds_get_by_cpuset(source, cpu->cpuset, 0) : -1;
            if (merged[index < 0 ? kinds : index] == kind)
                topology->cpus[topology->count++] = discovery_describe(cpu, kind, cores);
        }
    }
}

COLD int discovery_load(struct topology *topology, hwloc_topology_t source)
{
    *topology = (struct topology){0};
    discovery_trim(source);
    if (hwloc_topology_load(source) != 0)
        return -EINVAL;

    int count = hwloc_get_nbobjs_by_type(source, HWLOC_OBJ_PU);
    if (count <= 0)
        return -EINVAL;
    int kinds;
    int *merged = kinds_merge(source, &kinds);
    int status = merged ? topology_reserve(topology, count) : -ENOMEM;
    if (status == 0)
        discovery_list(topology, source, merged, kinds);
    free(merged);
    if (status != 0 || topology->count == count)
        return status;
    topology_free(topology);
    return -EINVAL;
}
