/* sweep.h: a loop for weir's own algorithms. Its body runs consecutive indices for as long as its
 * lane has any, and asks before each. So it can carry state from one index to the next, and still
 * let thieves take the rest.
 *
 * Like forks, a sweep has no limit, and the code in it sees the lane and the loop of its caller. */
#ifndef LOOP_SWEEP_H
#define LOOP_SWEEP_H

#include "loop/loop.h"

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

/* The slow path of lane_admits(). */
bool lane_admits_slowly(struct lane *lane, uint64_t index);

/* Ask for each index in turn, and for none after a refusal. */
static ALWAYS_INLINE bool lane_admits(struct lane *lane, uint64_t index)
{
    bool is_clear = index < lane->to && lane_announce(lane, index);
    if (UNLIKELY(!is_clear) && !lane_admits_slowly(lane, index))
        return false;
    lane->admitted = index + 1;
    return true;
}

#endif
