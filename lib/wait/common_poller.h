/* common_poller.h: one poller for all the threads that wait for a descriptor, and may not open one
 * of their own to be woken through. Otherwise each would have to wake now and then, to look.
 *
 * They register their descriptors here, and park as they would for any other wait. One of them, the
 * leader, sleeps on the poller and resumes the rest. When its own wait ends, the oldest takes over.
 * Only a thread that runs nothing else meanwhile may take part, since it may have to lead. */
#ifndef WAIT_COMMON_POLLER_H
#define WAIT_COMMON_POLLER_H

#include "wait/descriptors.h"

/* For a wait that is scanned no more. False if it could not be registered. */
bool common_poller_join(struct descriptor_wait *wait);
/* Sleeps until the parker is woken, or the deadline. May return early. */
void common_poller_park(struct descriptor_wait *wait, struct parker *parker, weir_time deadline);
void common_poller_leave(struct descriptor_wait *wait);
void common_poller_after_fork_in_child(void);

#endif
