/* descriptors.h: the descriptors that one thread's fibers wait for. Only that thread uses them.
 *
 * A new wait is scanned: its descriptors go straight to poll(), which needs no setting up. A wait
 * that outlasts several scans is registered with the poller, after which it costs nothing until it
 * is ready. So a short wait costs about what poll() does, many long waits do not slow each other,
 * and a thread with a single wait needs no poller at all. */
#ifndef WAIT_DESCRIPTORS_H
#define WAIT_DESCRIPTORS_H

#include "platform/poller.h"
#include "wait/wake.h"

/* One wait's interest in one registered descriptor. */
struct interest {
    struct link link;
    struct waiter *waiter;
    int fd, events;
};

/* Set the first three members, and zero the rest. */
struct descriptor_wait {
    struct waiter *waiter;
    const struct pollfd *fds;
    size_t count;

    int error; /* set if it was resumed because its descriptors could not be watched */
    bool is_scanned;
    unsigned scans;
    struct link link; /* while it is scanned */
    struct link common_link;
    struct interest *interests, only_interest;
    size_t interest_count;
};

/* Zeroed is empty. */
struct descriptors {
    size_t interests; /* descriptors in all the waits, scanned or registered */
    /* The owner sets these before each sleep: the thread has one job; and can start no other. */
    bool has_lone_fiber, is_alone;
    struct descriptor_wait *common_wait; /* that job's, while it is in the common poller */
    bool has_opened_parker;
    size_t registered;
    struct list scanned;
    struct pollfd *scan; /* the array for poll(), with room for every interest */
    size_t scan_room;
    struct poller *poller;      /* made on first use */
    struct registration *table; /* indexed by descriptor */
    size_t table_size;
};

/* Returns 0 or -ENOMEM. */
int descriptors_add(struct descriptors *descriptors, struct descriptor_wait *wait);
void descriptors_remove(struct descriptors *descriptors, struct descriptor_wait *wait);
/* Resumes the waiters whose descriptors are ready. If none is, sleeps on the parker until one is,
 * or the deadline. A deadline of 0 only looks. May return early. */
void descriptors_collect(struct descriptors *descriptors, struct parker *parker,
                         weir_time deadline);
void descriptors_destroy(struct descriptors *descriptors);

/* For the common poller. The first registers all of the wait's descriptors, or none. */
int descriptor_wait_register(struct descriptors *descriptors, struct descriptor_wait *wait);
void descriptor_wait_unregister(struct descriptors *descriptors, struct descriptor_wait *wait);
void descriptors_collect_registered(struct descriptors *descriptors);

#endif
