/* blocking.h: a pool's calls that block. Each needs one of `blocking_threads` places. It then runs
 * on the caller's own thread, if that is the pool's and is not shared, and otherwise on a spare
 * thread that has become a server of such calls. */
#ifndef POOL_BLOCKING_H
#define POOL_BLOCKING_H

#include "platform/list.h"
#include "platform/lock.h"

struct blocking {
    struct lock lock;
    int running, most_running; /* calls that have a place */
    ATOMIC(int) waiting;       /* of those, the ones that are waiting through weir */
    int parents;               /* and the ones that are waiting for tasks */
    bool lends;                /* the places of those, to nested calls */
    int further_places;        /* for nested calls only */
    weir_time last_start;
    struct list callers;        /* the waiters for a place */
    struct list nested_callers; /* the same, which other calls may be waiting for */

    int servers;
    struct list idle_servers;
    struct list calls; /* that have a place, and for which no thread could be had */
};

/* The caller must be inside the pool, and have an activity. */
int blocking_call(weir_pool *pool, weir_fn *fn, void *arg);

#endif
