/* loop_lane.h: runs one lane of a loop. */
#ifndef LOOP_LOOP_LANE_H
#define LOOP_LOOP_LANE_H

#include "loop/loop_state.h"

void loop_run_first_lane(struct loop *loop);
/* A helper set's lane function. */
void loop_run_lane(struct helper *helper);

/* The slow path of lane_admits(). */
bool lane_admits_slowly(struct lane *lane, uint64_t index);

/* For a sweep's body. Ask for each index in turn, and for none after a refusal. */
static ALWAYS_INLINE bool lane_admits(struct lane *lane, uint64_t index)
{
    bool is_clear = index < lane->to && lane_announce(lane, index);
    if (UNLIKELY(!is_clear) && !lane_admits_slowly(lane, index))
        return false;
    lane->admitted = index + 1;
    return true;
}

#endif
