/* entry.h: how code enters a pool without being one of its tasks. */
#ifndef POOL_ENTRY_H
#define POOL_ENTRY_H

#include "forkjoin/external.h"
#include "pool/pool.h"
#include "workers/threads.h"

/* The outermost hook of all code in any pool. */
extern const struct wait_hook pool_wait_hook;

/* The pool must be resolved. Returns 0 or -ENOMEM; visit_end ends it. */
static inline int visit_begin(struct visit *visit, weir_pool *pool)
{
    return visit_begin_in(visit, &pool->scheduler);
}

/* For the context of a visit that may have up to `limit` lanes. */
static inline void pool_prepare_lanes(weir_pool *pool, struct context *context, bool share_threads,
                                      int limit)
{
    context->shares_threads |= share_threads;
    if (!context->shares_threads)
        threads_allow_for_limit(&pool->scheduler, limit);
}

#endif
