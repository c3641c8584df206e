/* members.h: finds the queued tasks that a group's waiter may run. The thread must be outside its
 * safepoint. Unless it is thorough, the search may miss some, and the workers run those. */
#ifndef JOINING_MEMBERS_H
#define JOINING_MEMBERS_H

#include "workers/scheduler.h"

struct wanted {
    struct wait_group *members;
    bool shares_thread;
    uint16_t depth; /* of those that the waiter has spawned itself */
    /* How many other tasks it may yet pass over in the injectors, so that its looks take linear
     * time. */
    int64_t reach;
    bool is_thorough;   /* it looks through every queue, since nobody else may be able to */
    bool has_found_all; /* such a look has been in vain */
};

/* Tries the task that the thread would have run next. */
struct work *members_take_at_hand(struct pool_thread *self, const struct wanted *wanted);
/* Looks through the injectors, and at the ends of the thread's own deques and a few others. */
struct work *members_find(struct pool_thread *self, struct wanted *wanted);

#endif
