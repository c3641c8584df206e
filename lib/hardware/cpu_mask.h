/* cpu_mask.h: a set of CPUs, and the calling thread's affinity. Nothing here allocates or locks. */
#ifndef HARDWARE_CPU_MASK_H
#define HARDWARE_CPU_MASK_H

#include <sched.h>
#include <stdbool.h>

/* Twice what Linux can be configured for. A lone cpu_set_t holds only 1,024. */
enum { CPU_MASK_LIMIT = 16384 };
enum { CPUS_PER_WORD = 8 * sizeof(long), CPU_MASK_WORDS = CPU_MASK_LIMIT / CPUS_PER_WORD };

/* Zeroed, it is empty. */
struct cpu_mask {
    unsigned long words[CPU_MASK_WORDS];
};

/* A CPU past the limit is never a member. */
void cpu_mask_add(struct cpu_mask *mask, int cpu);
bool cpu_mask_has(const struct cpu_mask *mask, int cpu);
int cpu_mask_count(const struct cpu_mask *mask);
/* The lowest member from `cpu` up, or -1. */
int cpu_mask_next(const struct cpu_mask *mask, int cpu);

/* The calling thread's affinity. If the kernel will not say, gives as many CPUs as are online
 * and returns false. */
bool cpu_mask_of_thread(struct cpu_mask *mask);
/* Sets the calling thread's affinity, if the kernel allows it. */
void cpu_mask_apply(const struct cpu_mask *mask);
/* The same two for the thread with this id in the kernel. The first leaves *mask alone if it fails.
 */
bool cpu_mask_of(int os_id, struct cpu_mask *mask);
void cpu_mask_apply_to(int os_id, const struct cpu_mask *mask);
bool cpu_mask_equals(const struct cpu_mask *a, const struct cpu_mask *b);
bool cpu_mask_is_within(const struct cpu_mask *mask, const struct cpu_mask *bound);
/* Keeps the CPUs that are also in `bound`, or takes all of those if none is. */
void cpu_mask_confine(struct cpu_mask *mask, const struct cpu_mask *bound);

#endif
