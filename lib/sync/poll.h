/* poll.h: a wait that a descriptor can end. */
#ifndef SYNC_POLL_H
#define SYNC_POLL_H

#include "wait/waiter.h"

/* Returns 0, -EBADF or -EINVAL, for the arguments of weir_wait_fd. */
static inline int poll_check(int fd, int events)
{
    return fd < 0 ? -EBADF : events <= 0 || events > SHRT_MAX ? -EINVAL : 0;
}

/* Ends a wait that has not parked, with this outcome. If something else has claimed the waiter
 * already, waits to be resumed, and returns that one's outcome instead. */
static inline int waiter_withdraw(struct waiter *waiter, int outcome)
{
    return waiter_claim(waiter, outcome) ? outcome : waiter_park(waiter, WEIR_FOREVER);
}

/* Like waiter_park, but also returns 0 when one of the descriptors may be ready, and an error if
 * they cannot be watched. */
int waiter_park_polling(struct waiter *waiter, const struct pollfd *fds, size_t count,
                        weir_time deadline);

#endif
