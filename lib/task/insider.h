/* insider.h: when to hold back an insider: a spawner that is itself work of the limited group that
 * it spawns into. Its member keeps a place under the limit while it waits, so holding back all
 * insiders would deadlock, and holding back none would leave the backlog unbounded. */
#ifndef TASK_INSIDER_H
#define TASK_INSIDER_H

#include "task/lineage.h"

/* Under the limiter's lock. */
struct insiders {
    size_t held_places; /* members with work that is being held back */
    /* Since `idle_since`, no member has started. `ceiling` is how long the queue may grow by now.
     */
    bool is_idle;
    weir_time idle_since;
    size_t queued_when_idle, ceiling;
    size_t held_members; /* let in since then, which count as queued though they are not yet */
};

/* `member` is the one that the caller is work of. True: the caller may wait for room, and must then
 * call insider_end_hold. False: it must be let in at once. */
bool insider_begin_hold(weir_group *group, struct ancestor *member);
/* Ask each STALL_CHECK_PERIOD. True if the other members may be waiting for the caller. */
bool insider_must_enter(weir_group *group);
void insider_end_hold(weir_group *group, struct ancestor *member);
/* For a member that is let in at once, and that its dependencies will hold. */
void insider_note_held_member(weir_group *group);

static inline void insiders_note_start(struct insiders *insiders)
{
    insiders->is_idle = false;
    insiders->ceiling = insiders->held_members = 0;
}

#endif
