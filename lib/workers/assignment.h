/* assignment.h: the steps by which workers and threads are paired, parted and listed. Idling,
 * waking and handing over are made of these. All but the first three need the idle lock. */
#ifndef WORKERS_ASSIGNMENT_H
#define WORKERS_ASSIGNMENT_H

#include "workers/idle.h"

/* Replaces a thread's mark of rest, unless someone else has. */
static inline bool rest_end(struct pool_thread *thread, uint64_t outcome)
{
    uint64_t resting = REST_RESTING;
    /* Acquire: pairs with idle_begin_rest(). Release: pairs with idle_answer_call(). */
    return atomic_cas(&thread->rest, &resting, outcome, SEQ_CST);
}

/* For whoever has the thread's worker. */
void rest_set_bit(struct pool_thread *thread, bool is_resting);
/* A resting thread near worker `skipped`, which may be NO_WORKER, but not its own. Or NULL. */
struct pool_thread *rest_find(struct scheduler *scheduler, int skipped);

/* Parts a thread, which may be NULL, from its worker and lists both. False unless it was resting.
 */
bool rest_part(struct pool_thread *thread);
/* False if none is resting. */
bool rest_part_any(struct scheduler *scheduler);

/* Gives the thread a worker that no thread holds and that is not listed, and unlists the thread. */
void assign_worker(struct pool_thread *thread, struct worker *worker);
struct worker *unassign_worker(struct pool_thread *thread);
/* Gives the thread an idle worker, and adds `searchers` to the word. It prefers the one whose pin
 * the thread has, and then `near`, which may be NO_WORKER. False if none is idle. */
bool assign_idle_worker(struct pool_thread *thread, unsigned searchers, int near);

/* Lists a worker that no thread holds, if it is active. `leaving` is taken from the word. */
void list_worker(struct scheduler *scheduler, struct worker *worker, unsigned leaving);
void unlist_worker(struct scheduler *scheduler, struct worker *worker, unsigned searchers);
/* Moves the thread to this list, or to none if that is NULL. */
void list_thread(struct pool_thread *thread, struct list *list);
/* Lists a parked thread as free or as loaded. */
void list_parked_thread(struct pool_thread *thread);

/* Whether the worker whose pin the thread has is listed. */
static inline bool pin_is_listed(struct pool_thread *thread)
{
    int pin = atomic_get(&thread->pin, RELAXED);
    return pin != NO_WORKER && thread->scheduler->workers[pin].is_listed;
}

/* The free thread to use next, or NULL. One whose pinned worker is idle needs no system call, and
 * those are listed last. Otherwise the latest to park has the warmest cache, and that is first. */
static inline struct pool_thread *idle_best_free_thread(struct idle *idle)
{
    struct pool_thread *last = pool_thread_of_link(idle->free_threads.last);
    return last && pin_is_listed(last) ? last : pool_thread_of_link(idle->free_threads.first);
}

static inline struct list *idle_line(struct idle *idle, int priority)
{
    return &idle->lines[priority - WEIR_LOW];
}

#endif
