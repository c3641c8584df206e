/* dispatch.h: decides on which thread a new job starts, and sends it there.
 *
 * A job that shares goes to one of the shared threads. Any other needs a free thread: the one that
 * found it, or else another, which gets the finder's worker too. If none can be had, it waits for
 * one; unless the program has fixed their number, and so has let it start beside suspended jobs. */
#ifndef SEARCH_DISPATCH_H
#define SEARCH_DISPATCH_H

#include "workers/sharing.h"

/* The program's function that a new job will run. */
static inline uintptr_t find_function(const struct find *find)
{
    if (find->work)
        return (uintptr_t)find->work->fn;
    weir_job *job = find->stolen_job.job;
    bool is_offer = atomic_get(&job->state_, RELAXED) & JOB_OFFER;
    return is_offer ? CONTAINER_OF(job, struct offer, job)->function : (uintptr_t)job->fn_;
}

static inline bool find_shares_thread(const struct find *find)
{
    return find->work ? find->work->shares_thread
                      : ((const struct context *)find->stolen_job.job->context_)->shares_threads;
}

bool dispatch_slowly(struct pool_thread *self, const struct find *find);

/* Returns whether the job has gone elsewhere. The worker may have gone with it. */
static inline bool dispatch(struct pool_thread *self, const struct find *find)
{
    if (UNLIKELY(find->must_stay))
        return false;
    bool shares = find_shares_thread(find);
    bool stays = shares && pool_thread_is_shared(self) ? self->unreviewed_starts-- > 0
                 : pool_thread_is_shared(self)
                     ? self->executor.shares_all && pool_thread_is_free(self)
                     : !shares && pool_thread_is_free(self);
    return UNLIKELY(!FAULT_POINT(stays, stays)) && dispatch_slowly(self, find);
}

/* Runs a stolen job on the calling thread. */
void dispatch_run_stolen(struct pool_thread *self, const struct find *find);

#endif
