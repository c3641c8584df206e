/* sweep.h: a loop for weir's own algorithms. Its body runs consecutive indices for as long as its
 * lane has any, and asks before each. So it can carry state from one index to the next, and still
 * let thieves take the rest.
 *
 * Like forks, a sweep has no limit, and the code in it sees the lane and the loop of its caller. */
#ifndef LOOP_SWEEP_H
#define LOOP_SWEEP_H

#include "loop/loop_lane.h"

struct sweep {
    /* Runs the indices from `lane->from` up, for as long as lane_admits() lets it. */
    void (*body)(struct lane *lane, void *arg);
    void *arg;
    uint64_t count;
    uintptr_t kind; /* sweeps of one kind are expected to cost the same for each index */
    const char *name;
};

/* Returns 0, -ENOMEM, or -ECANCELED if cancellation cut any work short. */
int sweep_run(const struct sweep *sweep);
/* Whether it was too short to share when it last ran. */
bool sweep_is_brief(const struct sweep *sweep);

#endif
