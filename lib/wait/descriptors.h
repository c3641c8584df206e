/* descriptors.h: the descriptors that one worker's fibers wait for. Only its thread uses them. */
#ifndef WAIT_DESCRIPTORS_H
#define WAIT_DESCRIPTORS_H

#include "platform/poller.h"
#include "wait/waiter.h"

/* One waiter's interest in one descriptor. */
struct interest {
    struct link link;
    struct waiter *waiter;
    int fd, events;
};

/* Zeroed is empty; the poller is made on first use. */
struct descriptors {
    size_t interests;
    struct poller *poller;
    struct registration *table; /* indexed by descriptor */
    size_t table_size;
};

/* Returns 0 or a negative errno. -EPERM: nothing about the descriptor will ever change. */
int descriptors_add(struct descriptors *descriptors, struct parker *parker,
                    struct interest *interest);
void descriptors_remove(struct descriptors *descriptors, struct interest *interest);
/* Resumes the waiters whose descriptors are ready. If none is, sleeps as poller_collect does. */
void descriptors_collect(struct descriptors *descriptors, struct parker *parker,
                         weir_time deadline);
void descriptors_destroy(struct descriptors *descriptors);

#endif
