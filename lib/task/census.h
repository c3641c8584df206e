/* census.h: a list of a frozen pool's live tasks, for a triage or a dump. Once the pool has thawed,
 * its addresses serve only to be compared and printed. */
#ifndef TASK_CENSUS_H
#define TASK_CENSUS_H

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
    weir_task *task;    /* NULL for a stolen job */
    const void *origin; /* a stolen job's task; NULL if an ordinary thread forked it */
    const void *group;
    uintptr_t function;
    const struct context *context;             /* if it waits */
    const struct job *joiner;                  /* if it runs in the place of one */
    size_t first_dependency, dependency_count; /* those that wait for it */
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

    /* The rest are the dump's. */
    char *name, *loop_name, *node_name; /* any may be NULL */
    bool is_at_ceiling;                 /* of its overdraft */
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
};

struct thread_entry {
    int number, worker; /* the worker is negative if it has none */
    uint64_t suspended;
    bool is_shared;
};

struct census {
    /* Set this to leave out members that have not started, and have no handle or dependency. */
    bool skips_plain_members;
    bool lacks_memory;
    weir_group **limited; /* the groups that may have a backlog */
    size_t limited_count, limited_room;
    struct dependency *dependencies;
    size_t dependency_count, dependency_room;
    struct entry *entries;
    size_t count, room;
    struct thread_entry *threads; /* the highest number first */
    size_t thread_count, thread_room;
    weir_time time;
};

/* Fills a zeroed census. False if memory is short. */
bool census_collect(struct census *census, weir_pool *pool);
void census_destroy(struct census *census);

#endif
