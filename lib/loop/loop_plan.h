/* loop_plan.h: how many workers a loop calls. Only lane 0 plans. */
#ifndef LOOP_LOOP_PLAN_H
#define LOOP_LOOP_PLAN_H

#include "loop/loop_state.h"

/* Calls the helpers that the loop seems to need, and cuts the lane's first chunk. */
void loop_start(struct lane *lane);
/* After a chunk, while `most_cost` is set. Returns whether it has cut the next chunk. */
bool loop_review(struct lane *lane);
/* Whoever takes a board first allocates its memory, so all must leave room for a loop's shares. */
struct board *loop_take_board(struct scheduler *scheduler);

#endif
