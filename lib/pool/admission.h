/* admission.h: lets a task into a pool, waiting for room if it must. */
#ifndef POOL_ADMISSION_H
#define POOL_ADMISSION_H

#include "pool/overdraft.h"

/* How a spawn may wait. */
struct patience {
    weir_time deadline;  /* 0: -EAGAIN instead of waiting */
    struct scope *scope; /* ends the wait, as the caller's own does; may be NULL */
    bool is_exempt;      /* it goes above capacity rather than wait */
    bool goes_first;     /* in the queue for a backlog, since it keeps a place under the limit */
    /* It is held as work of the limited group that it spawns into, and gets -EAGAIN once it should
     * decide afresh. */
    bool is_insider;
};

/* Returns 0, -EAGAIN, -ETIMEDOUT, -ECANCELED, -ESHUTDOWN, -EDEADLK or -ENOMEM. It may charge the
 * child to its spawner. */
int admission_acquire(weir_pool *pool, struct permit_cache *permit_cache, struct parentage *child,
                      const struct patience *patience);

/* `thread` is the calling one, if it is one of the pool's. */
static inline struct permit_cache *admission_permit_cache(weir_pool *pool,
                                                          struct pool_thread *thread)
{
    int worker = thread ? pool_thread_held(thread) : NO_WORKER;
    return &pool->permits
                .permit_caches[worker != NO_WORKER ? worker : pool->scheduler.worker_count];
}

#endif
