/* pool_thread.h: all that belongs to one of a pool's threads.
 *
 * A thread holds at most one worker, and one that holds none runs only the jobs that it already
 * has. A job never changes thread, so when it waits, it is the worker that moves. */
#ifndef WORKERS_POOL_THREAD_H
#define WORKERS_POOL_THREAD_H

#include "base/sample.h"
#include "queue/fork_queue.h"
#include "wait/executor.h"
#include "workers/worker.h"

enum { NO_NUMBER = -1, NOT_SHARED = -1 };

/* A thread's `rest` word holds one of these. The last two come with a run of workers to wake. */
enum { REST_NONE, REST_RESTING, REST_CALLED, REST_CALLED_TO_SEARCH };

/* What the monitor saw of a thread when it last looked. */
struct observation {
    uint64_t look;
    struct sample sample;
    unsigned turn;
    bool is_in_same_turn;
};

/* The job of a thread that has answered a roll call. See helpers/roll.h. */
struct answer {
    struct offer offer;
    void *arg;
    int rank; /* of the claim that it took */
};

/* The record outlives the thread, and serves the next of that number. */
struct pool_thread {
    struct executor executor;
    struct fork_queue fork_queue;

    /* See idle.h. But for the first, these change under the idle lock. */
    OWN_CACHE_LINE ATOMIC(uint64_t) rest;
    ATOMIC(int) held;       /* the worker that it has been given, though it may not have noticed */
    ATOMIC(int) pin;        /* the worker to whose CPUs it is pinned, or NO_WORKER */
    struct list *listed_in; /* the parked or waking threads, or a line; or NULL */
    struct link link;
    ATOMIC(bool) is_in_line;
    bool is_called;  /* it counts as searching, from the moment that a producer chose it */
    bool shares_cpu; /* with that producer, which its spinning would only delay */
    bool has_retired;
    bool is_guest; /* see joining/guest.h */

    /* See pin.h. */
    struct lock pin_lock;
    int applied_pin;
    bool is_unbound;

    /* See mail.h. */
    OWN_CACHE_LINE ATOMIC(size_t) expected_mail;
    ATOMIC(bool) has_mail;
    struct lock mail_lock;
    struct list mail;

    /* The thread's own. The monitor may take `worker` away while the thread is at its safepoint. */
    OWN_CACHE_LINE struct scheduler *scheduler;
    struct worker *worker;  /* the one that it holds, once it has picked that up */
    struct work *successor; /* see scheduler_enqueue_successor() */
    int last_worker;
    bool may_start;                     /* a job that it started could wait, or else be refused */
    bool is_searching, is_counted;      /* it searches with a worker; and the idle word says so */
    bool looks_everywhere, insists;     /* see search/steal.h */
    bool has_just_run, has_just_stolen; /* a job, since it last searched; and a fork */
    bool has_just_handed_over;          /* its worker, to a thread that may need its CPU too */
    bool stands_by;        /* for another roll call, so it spins as long as a team does */
    bool was_seen_blocked; /* and so lost its worker, since its last wait */
    bool is_early;         /* its job: see crowding.h */
    bool overtakes;        /* it has no worker, and takes the work above `overtaken` */
    int overtaken;         /* a priority */
    long sleeps;           /* these three are for pool_thread_keeps_blocking() */
    weir_time awake_since, cpu_time;
    unsigned fairness_source, next_neighbour, freed_in_period;
    uint32_t spawns;       /* by its job, or by all of them if it is shared */
    int unreviewed_starts; /* that it may make as a shared thread before it compares loads */
    weir_time stackless_since, last_refused, free_since;
    struct answer answer;

    OWN_CACHE_LINE ATOMIC(int) shared_index; /* see sharing.h */
    ATOMIC(int) os_id;                       /* 0 unless the thread is running */
    ATOMIC(unsigned) declined_round;         /* of the roll */
    ATOMIC(unsigned) long_turn;              /* the last that the monitor took mail from behind */
    ATOMIC(int) wavefront_lanes;             /* in progress on it; see monitor/oversight.c */
    ATOMIC(weir_time) wavefront_moved;       /* the rough time at which one last began a chunk */
    ATOMIC(bool) is_in_hook, has_movable_wakes;
    struct lock movable_wakes_lock;
    struct list movable_wakes; /* see sharing.h */
    int number;                /* NO_NUMBER for a guest, and see threads.h */
    struct pool_thread *older; /* leads to every other record */
    struct pool_thread *next;  /* among the ended or the vacant ones */
    bool is_joinable;
    struct os_thread os_thread;
    struct observation observation;
};

/* What a thread will do next. One of the first five is set. */
struct find {
    struct waiter *ready;
    struct work *work;
    struct stolen_job stolen_job;
    struct pool_thread *recipient; /* gets the worker, to answer a roll call with */
    bool is_for_line;              /* the first thread in line gets the worker */
    bool must_stay;                /* the job is for this very thread to start */
};

static inline struct pool_thread *pool_thread_of_executor(struct executor *executor)
{
    return CONTAINER_OF(executor, struct pool_thread, executor);
}

static inline struct pool_thread *pool_thread_of_link(struct link *link)
{
    return link ? CONTAINER_OF(link, struct pool_thread, link) : NULL;
}

static inline struct pool_thread *current_pool_thread(void)
{
    struct executor *executor = current_executor();
    return executor ? pool_thread_of_executor(executor) : NULL;
}

static inline bool pool_thread_has_number(const struct pool_thread *thread)
{
    return thread->number != NO_NUMBER;
}

/* The worker that it holds, or NO_WORKER. */
static inline int pool_thread_held(struct pool_thread *thread)
{
    return atomic_get(&thread->held, RELAXED);
}

static inline bool pool_thread_has_worker(struct pool_thread *thread)
{
    return pool_thread_held(thread) != NO_WORKER;
}

/* The thread may be NULL. */
static inline bool pool_thread_is_resting(struct pool_thread *thread)
{
    return thread && atomic_get(&thread->rest, SEQ_CST) == REST_RESTING;
}

static inline bool pool_thread_is_shared(struct pool_thread *thread)
{
    return atomic_get(&thread->shared_index, RELAXED) != NOT_SHARED;
}

static inline uint64_t pool_thread_suspended(struct pool_thread *thread)
{
    return atomic_get(&thread->executor.suspended, RELAXED);
}

static inline bool pool_thread_expects_mail(struct pool_thread *thread)
{
    return atomic_get(&thread->expected_mail, SEQ_CST) > 0;
}

/* Whether a job that it started now could delay nobody. */
static inline bool pool_thread_is_free(struct pool_thread *thread)
{
    return pool_thread_suspended(thread) == 0 && !pool_thread_expects_mail(thread);
}

/* Whether a job that it started now could wait. Its own stack serves one that does not share. */
static inline bool pool_thread_has_stack(struct pool_thread *self)
{
    return self->executor.fibers.idle ||
           (!self->executor.shares_all && pool_thread_suspended(self) == 0);
}

#endif
