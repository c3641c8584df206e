/* census.h: a copy of a pool's live tasks at one moment. Its addresses serve only to be compared
 * and printed, since the pool has moved on. */
#ifndef INSPECT_CENSUS_H
#define INSPECT_CENSUS_H

#include "base/holdings.h"
#include "wait/waiter.h"

enum entry_state {
    ENTRY_RUNNING,
    ENTRY_SUSPENDED,
    ENTRY_READY,
    ENTRY_QUEUED,
    ENTRY_IN_BACKLOG,
    ENTRY_HELD
};

/* A task, or a stolen fork or lane that is suspended or holds up others. */
struct entry {
    const void *task;   /* NULL for a stolen job */
    const void *origin; /* a stolen job's task; NULL if an ordinary thread forked it */
    const void *group;
    uintptr_t function;
    char *name, *loop_name, *node_name; /* any may be NULL */
    bool has_handle;
    enum entry_state state;
    int thread;       /* -1 if it has not started */
    uint64_t held_up; /* if it is running: how many fibers on its thread cannot resume meanwhile */
    const void *held[HOLDINGS_MOST];
    unsigned held_count;

    /* If it is suspended or ready. */
    enum wait_reason reason;
    const void *object;
    int descriptor;
    weir_time since, deadline;

    struct task_node *node; /* if it is held */

    /* Set by census_link: the first of the entries that could end its wait, and their number. */
    struct entry *blocker;
    size_t blocker_count;
    bool starts_cycle; /* following `blocker` leads back to it; one is marked in each cycle */
    size_t visit;
};

/* Says that a held task waits for the task of an entry. */
struct dependency {
    struct task_node *successor;
    size_t predecessor; /* an index, since the entries move as they grow */
    bool is_followed;   /* the successor has ended, and the survey went on through it */
};

struct thread_entry {
    int number, worker; /* the worker is negative if it has none */
    uint64_t suspended;
    bool is_shared;
};

struct census {
    struct dependency *dependencies;
    size_t dependency_count, dependency_room;
    struct entry *entries;
    size_t count, room;
    struct thread_entry *threads; /* the highest number first */
    size_t thread_count, thread_room;
    weir_time time;
};

/* Fills a zeroed census. Returns 0, -ENOMEM, or -ETIMEDOUT if a thread could not be stopped. */
int census_take(struct census *census, weir_pool *pool);
void census_destroy(struct census *census);
/* Works out who waits for whom. Returns 0 or -ENOMEM. */
int census_link(struct census *census);

#endif
