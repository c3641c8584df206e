/* group.h: a set of tasks with one owner and one outcome. */
#ifndef TASK_GROUP_H
#define TASK_GROUP_H

#include "pending/group_state.h"

static inline void group_free_memory(weir_group *group)
{
    block_free_in_class(group, block_class_for(sizeof *group));
}

/* For a member that did not succeed, or any member of a race. */
void group_record(weir_group *group, weir_task *member, int status);
/* 0, or -ECANCELED after noting that a spawn was refused. */
int group_check_open(weir_group *group);

#endif
