/* insider.h: when to hold back an insider: a spawner that is itself work of the limited group that
 * it spawns into. Its member keeps a place under the limit while it waits, so holding back all
 * insiders would deadlock, and holding back none would leave the backlog unbounded. */
#ifndef PENDING_INSIDER_H
#define PENDING_INSIDER_H

#include "pending/lineage.h"

/* `member` is the one that the caller is work of. True: the caller may wait for room, and must then
 * call insider_end_hold. False: it must be let in at once. */
bool insider_begin_hold(weir_group *group, struct ancestor *member);
/* Ask each STALL_CHECK_PERIOD. True if the other members may be waiting for the caller. */
bool insider_must_enter(weir_group *group);
void insider_end_hold(weir_group *group, struct ancestor *member);
/* For a member that is let in at once, and that its dependencies will hold. */
void insider_note_held_member(weir_group *group);

#endif
