/* standby.h: where lanes with nothing to do wait for the others to make some work.
 *
 * They keep their threads until a callback has waited, and suspend from then on. The line for a
 * ticket lock follows the same rule, so this is a ticket lock that the whole pipeline holds, with
 * the idle lanes in its line. */
#ifndef ALGORITHM_STANDBY_H
#define ALGORITHM_STANDBY_H

#include "forkjoin/ticket_lock.h"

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

/* Needs the lock. */
static inline bool standby_has_idler(const struct standby *standby)
{
    return standby->holder.link.next != NULL;
}

/* Needs the lock, and gives it up while it waits. May return early. Without a deadline it expects
 * to be woken soon, and spins first. */
void standby_wait(struct standby *standby, weir_time deadline);
/* Unlocks, and wakes the lane that has waited longest, if any. */
void standby_unlock_and_wake(struct standby *standby);

#endif
