/* lineage.h: tells whether code is work of a limited group, however indirectly, and of which
 * member.
 *
 * Forks, loops and blocking calls share their task's activity, which leads to the task. A task that
 * a member starts elsewhere holds a chain of ancestors: the limited members that it descends from.
 * So a member that spawns nothing outside its own group makes no record at all. */
#ifndef PENDING_LINEAGE_H
#define PENDING_LINEAGE_H

#include "base/context.h"

/* A member of a limited group, as its descendants know it. It may outlive the member and the group.
 */
struct ancestor {
    ATOMIC(size_t) references;
    struct ancestor *outer;
    struct scope *group_scope; /* retained, so that its address identifies the group for good */
    uint64_t deepest;          /* no group from here outward has a greater depth */
    size_t chain_length, prune_length;
    ATOMIC(bool) has_ended;
    size_t held_spawners; /* under the lock of its group's limiter */
};

/* For a new group that has a limit or a rate. */
void lineage_begin_group(weir_group *group, const struct context *maker);

/* Both need a context whose lineage has LINEAGE_OF_LIMITED_MEMBER, and return 0 or -ENOMEM. */

/* Gives a new task its ancestors. */
int lineage_inherit(weir_task *task, const struct context *spawner);
/* Finds the member of `group` that this code is work of, or NULL. */
int lineage_find(const struct context *context, const weir_group *group, struct ancestor **found);

/* For a task that has ended, or with no activity, one that was refused. */
void lineage_end(weir_task *task, struct activity *activity);

#endif
