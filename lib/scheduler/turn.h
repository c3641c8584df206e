/* turn.h: runs users' callbacks one at a time, first come first served.
 * Those in line keep their threads, so that nothing unrelated runs in the middle of a loop, until
 * a callback has waited. From then on they suspend, since the holder may need their worker. */
#ifndef SCHEDULER_TURN_H
#define SCHEDULER_TURN_H

#include "platform/list.h"
#include "platform/lock.h"
#include "scheduler/context.h"

/* Zeroed is free. */
struct turn {
    struct lock lock;
    bool holder_has_waited;
    struct list line; /* the first holds it */
};

struct turn_ticket {
    struct link link;
    struct turn *turn;
    struct thread *thread;
    struct waiter *waiter;
    const struct turn_ticket *outer;
    struct context context, *restored;
};

/* Joins the line. The caller must not wait before its turn_begin. */
void turn_queue(struct turn *turn, struct turn_ticket *ticket);
/* Waits to be first. Until turn_end, the caller runs under `scope`, and in the body of `loop`. */
void turn_begin(struct turn_ticket *ticket, struct scope *scope, const struct loop *loop);
void turn_end(struct turn_ticket *ticket);
void turns_note_wait(const struct turn_ticket *held);

#endif
