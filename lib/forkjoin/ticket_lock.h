/* ticket_lock.h: runs users' callbacks one at a time, first come first served.
 * Those in line keep their threads, so that nothing unrelated runs in the middle of a loop, until
 * a callback has waited. From then on they suspend, since the holder may need their thread. */
#ifndef FORKJOIN_TICKET_LOCK_H
#define FORKJOIN_TICKET_LOCK_H

#include "base/context.h"
#include "platform/list.h"
#include "platform/lock.h"

/* Zeroed is free. */
struct ticket_lock {
    struct lock lock;
    bool holder_has_waited;
    struct list line; /* the first holds it */
};

struct ticket {
    struct link link;
    struct ticket_lock *ticket_lock;
    struct thread *thread;
    struct waiter *waiter;
    struct wait_hook hook;
    struct context context, *restored;
};

/* Joins the line. The caller must not wait before its ticket_acquire. */
void ticket_take(struct ticket_lock *ticket_lock, struct ticket *ticket);
/* Waits to be first. Until ticket_release, the caller runs under `scope`, and in the body of
 * `loop`. */
void ticket_acquire(struct ticket *ticket, struct scope *scope, const struct loop *loop);
void ticket_release(struct ticket *ticket);

#endif
