/* group_state.h: all that a group holds. The headers named below say how each part works. */
#ifndef PENDING_GROUP_STATE_H
#define PENDING_GROUP_STATE_H

#include "base/pace.h"
#include "base/timers.h"
#include "forkjoin/ticket_lock.h"
#include "pending/task.h"
#include "wait/wait_group.h"

/* Spawners leave members here, in backlog places that were set aside for them, so that they need
 * not take the lock that workers use. It is open only while a member is pending, and is merged into
 * `pending` when the last of those starts. */
struct arrivals {
    struct lock lock; /* inside the limiter's */
    size_t places;
    struct list tasks;
};

enum { REQUEST_CELLS = CACHE_LINE / sizeof(uint64_t) };

/* See limiter.h. */
struct limiter {
    struct arrivals arrivals;
    ATOMIC(uint32_t) submits;

    /* Those who spin for the lock must not take from its holder the line that it works on. */
    OWN_CACHE_LINE struct lock lock;
    __attribute__((aligned(CACHE_LINE))) ATOMIC(struct place_request *) requests[REQUEST_CELLS];

    /* Each start writes this line. */
    __attribute__((aligned(CACHE_LINE))) bool arrivals_are_open;
    bool spawner_is_patient; /* the only one waiting would rather wake to many places */
    /* A member that ends lowers `running` and then reads the flag. The starter does the reverse. */
    ATOMIC(bool) starter_is_out;
    ATOMIC(size_t) running;
    size_t queued;       /* places reserved count too */
    struct list pending; /* of tasks, in the order of their submits */
    struct timers ready; /* the same, for those that were held; keyed by that order */

    /* Most starts only read the rest. */
    size_t limit, backlog;
    /* Waiters for room in the backlog. Insiders are served first, since they keep their places. */
    struct list spawners, inside_spawners;
    struct list pacer; /* the starter's waiter, while it waits for the rate */
    struct pace pace;
    struct list paced_spawners;
    weir_time latest_order; /* the last key in `ready`, from which the next is unwrapped */
    size_t held_places;     /* members with work that is being held back: see insider.h */
    struct work starter;
};

/* See use_table.h. Zeroed is empty. */
struct use_table {
    struct lock lock;
    struct use_entry *entries; /* open addressing, at most half full */
    size_t capacity, addresses;
    size_t readers, most_readers; /* a sweep is due at the latter */
};

struct weir_group {
    weir_group_options options; /* with the pool resolved */
    struct scope *scope;
    uint64_t depth;  /* above that of each limited group that its maker was work of */
    uint8_t lineage; /* what it adds to its members' */
    uint16_t generation;
    bool has_limiter, is_race;
    char gap_before_wait_group[CACHE_LINE]; /* every member reads the fields above */

    struct wait_group wait_group;
    /* Under the wait group's lock. */
    ATOMIC(int) failure;
    int cut_short;
    int winning_status;
    bool is_won, is_destroyed;
    bool has_skipped;  /* a member was discarded for a failed dependency, since the last wait */
    unsigned users;    /* waits and cancels in progress, which keep it allocated */
    unsigned round;    /* a wait that lets the group start afresh ends one */
    int round_failure; /* of the last, for those who waited side by side */
    struct ticket_lock ticket_lock;
    char gap_before_use_table[CACHE_LINE]; /* only submitters use the next two */
    struct use_table use_table;
    ATOMIC(size_t) window; /* see window.h */

    struct limiter limiter; /* not even zeroed unless `has_limiter`: it is half of the group */
};

static inline weir_group *work_group(const struct work *work)
{
    return work->wait_group ? CONTAINER_OF(work->wait_group, weir_group, wait_group) : NULL;
}

static inline weir_group *task_group(const weir_task *task)
{
    return work_group(&task->work);
}

#endif
