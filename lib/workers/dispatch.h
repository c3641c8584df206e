/* dispatch.h: decides on which thread a new job starts, and sends it there.
 *
 * A job starts on the thread that found it if that delays nobody. Otherwise it goes to a shared
 * thread if its function has earned that, and else to a free thread, with the finder's worker. Only
 * when no thread can be had does it start beside suspended tasks that have not asked for company.
 */
#ifndef WORKERS_DISPATCH_H
#define WORKERS_DISPATCH_H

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

bool dispatch_slowly(struct pool_thread *self, const struct find *find);

/* Returns whether the job has gone to another thread. The worker may have gone with it. */
static inline bool dispatch(struct pool_thread *self, const struct find *find)
{
    if (UNLIKELY(find->must_stay))
        return false;
    bool may_share = sharing_may_be_earned(self->scheduler->sharing, find_function(find));
    bool stays = sharing_includes(self) ? may_share && self->unreviewed_starts-- > 0
                                        : !may_share && pool_thread_is_free(self);
    return UNLIKELY(!stays) && dispatch_slowly(self, find);
}

/* Runs a stolen job on the calling thread. */
void dispatch_run_stolen(struct pool_thread *self, const struct find *find);

#endif
