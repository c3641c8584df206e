/* forks.h: a pool's forks as its workers see them: where they are, and who may take them.
 *
 * An external thread that computes takes the place of one worker. So a worker helps with forks only
 * while as many others are idle as there are such threads, and is woken for them only if more are.
 * This is only a count: the external thread never waits for a worker, nor keeps one from a task.
 * Forks whose owner waits are always free to take, since that owner uses no CPU.
 *
 * No wake is lost. Whoever leaves a worker asleep for the count's sake sets `keep_a_worker_idle`,
 * and then reads the count again. Whoever lowers the count then reads that flag. */
#ifndef WORKERS_FORKS_H
#define WORKERS_FORKS_H

#include "workers/idle.h"

/* Whether thieves may take forks at all. Past this limit, their owners run them. */
static inline bool forks_allow_theft(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->suspended_thefts, RELAXED) < scheduler->options->capacity;
}

static inline struct fork_queue *worker_fork_queue(struct worker *worker)
{
    /* Acquire: pairs with carry_pick_up(). */
    return atomic_get(&worker->fork_queue, ACQUIRE);
}

/* Tries every fork queue until `test` is true of one, unless theft is not allowed. The registry
 * comes first, because a thread shows its queue on its worker before it leaves the registry. */
typedef bool fork_queue_test(struct fork_queue *queue, void *arg);
static ALWAYS_INLINE bool forks_try_all(struct scheduler *scheduler, fork_queue_test *test,
                                        void *arg)
{
    if (!forks_allow_theft(scheduler))
        return false;
    struct fork_queue *queue = registry_first(&scheduler->registry);
    while (queue && !test(queue, arg))
        queue = registry_next(queue);
    bool found = queue != NULL;
    for (int index = 0; !found && index < scheduler->worker_count; index++)
        found = test(worker_fork_queue(&scheduler->workers[index]), arg);
    return found;
}

/* Whether a thief would find anything; and whether an idle worker should be woken for it. */
bool forks_are_visible(struct scheduler *scheduler);
bool forks_need_worker(struct scheduler *scheduler);
/* Whether the worker, which is awake, may take forks from a thread that is computing. */
bool forks_may_help(struct scheduler *scheduler, const struct worker *worker);
/* Call after making a fork public. `theft`, or NULL, leads to the joiners who could help with it.
 */
void fork_announce(struct fork_queue *fork_queue, const struct theft *theft);

/* How many external threads are computing. */
static inline int forks_externals(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->externals.computing, SEQ_CST);
}

/* How many threads may work on a loop of this queue's owner. External threads divide the workers
 * between them, since each would otherwise lay out shares for workers that help another. */
static inline int forks_room(struct fork_queue *queue)
{
    int active = scheduler_active(queue->scheduler), externals = forks_externals(queue->scheduler);
    return MAXIMUM(queue->external ? active / MAXIMUM(externals, 1) : active - externals, 1);
}

/* Counts the calling thread as one that computes. */
void forks_add_external(struct scheduler *scheduler);
/* Takes some out of the count, or with a negative number, puts them back. */
void forks_remove_externals(struct scheduler *scheduler, int count);

#endif
