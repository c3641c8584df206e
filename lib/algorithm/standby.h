/* standby.h: where lanes with nothing to do wait for the others to make some work.
 *
 * They keep their threads until a callback has waited, and suspend from then on. That is the rule
 * for a turn's line, so this is a turn that the whole helper set holds, with the idle lanes in
 * line. */
#ifndef ALGORITHM_STANDBY_H
#define ALGORITHM_STANDBY_H

#include "wait/ticket_lock.h"

struct standby {
    struct ticket_lock ticket_lock; /* its lock also guards what the lanes are waiting for */
    struct ticket holder;
};

/* Between these two, the standby hears of each wait by the calling code and all that it forks. */
void standby_open(struct standby *standby);
void standby_close(struct standby *standby);

static inline void standby_lock(struct standby *standby)
{
    lock_acquire(&standby->ticket_lock.lock);
}

static inline void standby_unlock(struct standby *standby)
{
    lock_release(&standby->ticket_lock.lock);
}

/* Needs the lock, and gives it up while it waits. May return early. */
void standby_wait(struct standby *standby);
/* Unlocks, and wakes the lane that has waited longest, if any. */
void standby_unlock_and_wake(struct standby *standby);

#endif
