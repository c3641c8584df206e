/* poll.h: a wait that a descriptor can end. */
#ifndef SYNC_POLL_H
#define SYNC_POLL_H

#include "wait/waiter.h"

/* Like waiter_park, but also returns 0 when one of the descriptors may be ready. If it fails for
 * want of memory, the waiter has not been parked. */
int waiter_park_polling(struct waiter *waiter, const struct pollfd *fds, size_t count,
                        weir_time deadline);

#endif
