/* blocking.h: a pool's threads for calls that block. They come on demand, and go when idle. */
#ifndef POOL_BLOCKING_H
#define POOL_BLOCKING_H

#include "platform/list.h"
#include "platform/lock.h"

struct blocking {
    struct lock lock;
    int threads, most_threads, leaving;
    ATOMIC(int) running; /* threads that are in a call */
    ATOMIC(int) waiting; /* threads whose call is waiting through weir */
    weir_time last_start;
    bool is_closing;
    struct list calls;               /* of waiters that no thread has taken */
    struct list nested_calls;        /* the same, which other calls may be waiting for */
    struct list idle;                /* of threads */
    struct blocking_thread *retired; /* the last to leave, which joined the one before */
    struct waiter *closer;
};

/* The caller must be inside the pool, and have an activity. */
int blocking_call(weir_pool *pool, weir_fn *fn, void *arg);
/* Joins every thread. No call may be in progress, and the monitor must have stopped. */
void blocking_close(struct blocking *blocking);

#endif
