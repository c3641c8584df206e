/* group.h: a set of tasks with one owner and one outcome. */
#ifndef TASK_GROUP_H
#define TASK_GROUP_H

#include "task/limiter.h"
#include "wait/ticket_lock.h"

struct weir_group {
    weir_group_options options; /* with the pool resolved */
    struct scope *scope;
    uint8_t lineage; /* what it adds to its members' */
    uint16_t generation;
    bool has_limiter;
    char gap_before_wait_group[CACHE_LINE]; /* every member reads the fields above */

    struct wait_group wait_group;
    /* Under the wait group's lock. */
    int failure, cut_short;
    bool is_won, is_destroyed;
    unsigned visitors; /* waits in progress, which keep it allocated */
    unsigned round;    /* each wait on a keep_going group ends one */
    int round_failure; /* of the last, for those who waited side by side */
    struct ticket_lock ticket_lock;
    struct limiter limiter;
};

static inline weir_group *task_group(const weir_task *task)
{
    return task->work.wait_group ? CONTAINER_OF(task->work.wait_group, weir_group, wait_group)
                                 : NULL;
}

/* For a member that did not succeed, or any member of a race. */
void group_record(weir_group *group, weir_task *member, int status);
/* 0, or -ECANCELED after noting that a spawn was refused. */
int group_check_open(weir_group *group);

#endif
