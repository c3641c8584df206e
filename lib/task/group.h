/* group.h: a set of tasks with one owner and one outcome. */
#ifndef TASK_GROUP_H
#define TASK_GROUP_H

#include "task/limiter.h"
#include "task/use_table.h"
#include "wait/ticket_lock.h"

struct weir_group {
    weir_group_options options; /* with the pool resolved */
    struct scope *scope;
    uint8_t lineage; /* what it adds to its members' */
    uint16_t generation;
    bool has_limiter, is_race;
    char gap_before_wait_group[CACHE_LINE]; /* every member reads the fields above */

    struct wait_group wait_group;
    /* Under the wait group's lock. */
    int failure, cut_short;
    int winning_status;
    bool is_won, is_destroyed;
    bool has_skipped; /* a member was discarded for a failed dependency, since the last wait */
    ATOMIC(bool) has_had_outside_waits; /* see node.h */
    unsigned visitors;                  /* waits in progress, which keep it allocated */
    unsigned round;                     /* a wait that lets the group start afresh ends one */
    int round_failure;                  /* of the last, for those who waited side by side */
    struct ticket_lock ticket_lock;
    struct list outside_waits; /* under the pool's lock for them */
    struct limiter limiter;
    char gap_before_use_table[CACHE_LINE]; /* only submitters use it */
    struct use_table use_table;
};

static inline weir_group *task_group(const weir_task *task)
{
    return task->work.wait_group ? CONTAINER_OF(task->work.wait_group, weir_group, wait_group)
                                 : NULL;
}

/* For a member that did not succeed, or any member of a race. */
void group_record(weir_group *group, weir_task *member, int status);
/* Call before a member first waits for a task outside the group. */
void group_expect_evictions(weir_group *group);
/* 0, or -ECANCELED after noting that a spawn was refused. */
int group_check_open(weir_group *group);

#endif
