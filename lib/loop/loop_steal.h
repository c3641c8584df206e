/* loop_steal.h: finds work for a lane that has none left. */
#ifndef LOOP_LOOP_STEAL_H
#define LOOP_LOOP_STEAL_H

#include "loop/loop_state.h"

/* Gives an empty lane a chunk from another's share, and a hold. False if none has any to give. */
bool lane_steal(struct lane *lane);
void lane_set_listed(struct lane *lane, bool is_listed);
/* For lane 0 of a loop that is cancelled: revokes the claims that are still open. */
void lane_revoke_claims(struct lane *lane);

#endif
