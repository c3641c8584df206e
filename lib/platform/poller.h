/* poller.h: one thread's set of descriptors to watch. Each is reported once for each arming. */
#ifndef PLATFORM_POLLER_H
#define PLATFORM_POLLER_H

#include "platform/parker.h"

enum { POLLER_BATCH = 64 };

struct poller;

/* These two return 0 or a negative errno. */
int poller_create(struct poller **poller);
/* Replaces the events watched on fd. -EPERM: it cannot be watched, and is always ready. */
int poller_arm(struct poller *poller, int fd, int events);
void poller_disarm(struct poller *poller, int fd);
void poller_destroy(struct poller *poller);

/* Fills `ready` and returns the count. If none is ready, sleeps on the parker, which must be
 * open, until one is or the deadline; a deadline of 0 only looks. */
int poller_collect(struct poller *poller, struct parker *parker, weir_time deadline,
                   struct pollfd ready[POLLER_BATCH]);

#endif
