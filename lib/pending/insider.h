/* insider.h: when to hold back an insider whose overdraft is used up. An insider is a spawner that
 * is itself work of the limited group that it spawns into. Its member keeps a place under the limit
 * while it waits, so holding back all insiders would deadlock. */
#ifndef PENDING_INSIDER_H
#define PENDING_INSIDER_H

#include "pending/lineage.h"

/* `member` is the one that the caller is work of. True: the caller may wait for room, and must then
 * call insider_end_hold. False: it must be let in at once. */
bool insider_begin_hold(weir_group *group, struct ancestor *member);
void insider_end_hold(weir_group *group, struct ancestor *member);

#endif
