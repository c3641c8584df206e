/* cpu_mask.c: a set of CPUs, and the calling thread's affinity. */
#include "hardware/cpu_mask.h"

#include "platform/system.h"

#include <string.h>
#include <unistd.h>

void cpu_mask_add(struct cpu_mask *mask, int cpu)
{
    if ((unsigned)cpu < CPU_MASK_LIMIT)
        mask->words[cpu / CPUS_PER_WORD] |= 1UL << cpu % CPUS_PER_WORD;
}

bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
    return (unsigned)cpu < CPU_MASK_LIMIT &&
           (mask->words[cpu / CPUS_PER_WORD] >> cpu % CPUS_PER_WORD & 1);
}

int cpu_mask_count(const struct cpu_mask *mask)
{
    int count = 0;
    for (int word = 0; word < CPU_MASK_WORDS; word++)
        count += mask->words[word] ? __builtin_popcountl(mask->words[word]) : 0;
    return count;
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
    return memcmp(a->words, b->words, sizeof a->words) == 0;
}

bool cpu_mask_is_within(const struct cpu_mask *mask, const struct cpu_mask *bound)
{
    unsigned long outside = 0;
    for (int word = 0; word < CPU_MASK_WORDS; word++)
        outside |= mask->words[word] & ~bound->words[word];
    return outside == 0;
}

void cpu_mask_confine(struct cpu_mask *mask, const struct cpu_mask *bound)
{
    for (int word = 0; word < CPU_MASK_WORDS; word++)
        mask->words[word] &= bound->words[word];
    if (cpu_mask_count(mask) == 0)
        *mask = *bound;
}

bool cpu_mask_of(int os_id, struct cpu_mask *mask)
{
    return system_get_affinity(os_id, sizeof mask->words, mask->words);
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
        system_set_affinity(os_id, sizeof mask->words, mask->words);
}

void cpu_mask_apply(const struct cpu_mask *mask)
{
    cpu_mask_apply_to(0, mask);
}
