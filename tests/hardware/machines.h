/* machines.h: made-up machines, loaded through hwloc, and plans for them written out as text. */
#ifndef TESTS_HARDWARE_MACHINES_H
#define TESTS_HARDWARE_MACHINES_H

#include "hardware/plan.h"

/* Numbered as Linux does: CPUs 0-3 and 4-7 are the packages' cores, and n + 8 is n's sibling. */
#define TWO_SOCKETS "package:2 [numa] l3:1 l2:4 core:1 pu:2(indexes=2*8:1*2)"
#define SIXTY_FOUR_CPUS "package:2 [numa] l3:2 core:8 pu:2"
#define MANY_CPUS "package:2 group:2 [numa] l3:4 l2:8 core:1 pu:2" /* 256 */

struct topology synthetic_machine(const char *description);
/* By way of XML. The CPUs in `absent` are taken out. `kinds` lists CPUs, fastest first, and ends
 * with NULL. */
struct topology saved_machine(const char *description, const char *absent,
                              const char *const kinds[]);
/* Each core is a kind of its own to hwloc, slowest first, with one value of a rating such as
 * FrequencyMaxMHz. The values end with NULL. */
struct topology rated_machine(const char *description, const char *rating,
                              const char *const values[]);
/* Four slow cores, 0, 2, 4 and 6, and two fast ones with SMT, 8-9 and 10-11. */
struct topology hybrid_machine(void);

/* Lists are such as "0-3,8". Returned text lasts until the next call. */
struct cpu_mask mask_of(const char *list);
struct cpu_mask whole_mask(const struct topology *machine);
const char *list_of(const struct cpu_mask *mask);

/* An empty mask in the request means the whole machine. The plan lasts until the next call. */
const struct plan *plan_for(const struct topology *machine, struct plan_request request);
/* Each worker's list of CPUs, with spaces between them. */
const char *shares_of(const struct plan *plan);

#endif
