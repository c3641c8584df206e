/* cpu_mask.c: a set of CPUs, and the calling thread's affinity. */
#include "hardware/cpu_mask.h"

#include <unistd.h>

void cpu_mask_add(struct cpu_mask *mask, int cpu)
{
    CPU_SET_S((size_t)cpu, sizeof mask->sets, mask->sets);
}

bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return CPU_ISSET_S((size_t)cpu, sizeof mask->sets, mask->sets);
}

int cpu_mask_count(const struct cpu_mask *mask)
{
    return CPU_COUNT_S(sizeof mask->sets, mask->sets);
}

int cpu_mask_next(const struct cpu_mask *mask, int cpu)
{
    for (; cpu < CPU_MASK_LIMIT; cpu++) {
        if (cpu_mask_has(mask, cpu))
            return cpu;
    }
    return -1;
}

bool cpu_mask_equals(const struct cpu_mask *a, const struct cpu_mask *b)
{
    return CPU_EQUAL_S(sizeof a->sets, a->sets, b->sets);
}

bool cpu_mask_is_within(const struct cpu_mask *mask, const struct cpu_mask *bound)
{
    struct cpu_mask common;

    CPU_AND_S(sizeof common.sets, common.sets, mask->sets, bound->sets);
    return cpu_mask_equals(&common, mask);
}

void cpu_mask_confine(struct cpu_mask *mask, const struct cpu_mask *bound)
{
    CPU_AND_S(sizeof mask->sets, mask->sets, mask->sets, bound->sets);
    if (cpu_mask_count(mask) == 0)
        *mask = *bound;
}

bool cpu_mask_of(int os_id, struct cpu_mask *mask)
{
    return sched_getaffinity(os_id, sizeof mask->sets, mask->sets) == 0;
}

bool cpu_mask_of_thread(struct cpu_mask *mask)
{
    if (cpu_mask_of(0, mask))
        return true;

    *mask = (struct cpu_mask){0};
    cpu_mask_add(mask, 0);
    for (long cpu = sysconf(_SC_NPROCESSORS_ONLN) - 1; cpu > 0; cpu--)
        cpu_mask_add(mask, (int)cpu);
    return false;
}

/* Asks only for a change: some sandboxes kill a process that sets its affinity, and with
 * WEIR_PIN=off there is never one to ask for. */
void cpu_mask_apply_to(int os_id, const struct cpu_mask *mask)
{
    struct cpu_mask current;

    if (cpu_mask_of(os_id, &current) && !cpu_mask_equals(&current, mask))
        sched_setaffinity(os_id, sizeof mask->sets, mask->sets);
}

void cpu_mask_apply(const struct cpu_mask *mask)
{
    cpu_mask_apply_to(0, mask);
}
