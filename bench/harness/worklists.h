/* worklists.h: the workloads whose tasks add more to the one group that holds them all. harness.h
 * says how an offer works. */
#ifndef BENCH_WORKLISTS_H
#define BENCH_WORKLISTS_H

#include "harness.h"

#ifdef __cplusplus
extern "C" {
#endif

struct worklist {
    /* Makes the group, adds the first task, and returns once all have ended. */
    void (*run)(job_fn *visit, void *first);
    /* From one of those tasks: adds another. */
    void (*add)(job_fn *visit, void *item);
};

void offer_flood_fill(const struct worklist *runtime);
void offer_branch_and_bound(const struct worklist *runtime);

#ifdef __cplusplus
}
#endif

#endif
