/* scheduler.h: the part of a pool that runs jobs: its workers, its threads and its queues.
 *
 * A worker is the right to take new work, with a pin and two deques. There is a fixed set of them.
 * A thread carries at most one, and one that carries none runs only what it already has. A
 * suspended task never changes thread, so when it is in the way of new work, it is the worker that
 * moves. */
#ifndef WORKERS_SCHEDULER_H
#define WORKERS_SCHEDULER_H

#include "base/deque.h"
#include "base/sample.h"
#include "forkjoin/domain.h"
#include "platform/os_thread.h"
#include "wait/executor.h"

/* How long a thread that was started on demand lasts with nothing to do. */
#define SPARE_THREAD_LIFE WEIR_SECONDS(2)

enum { INJECTOR_LOW, INJECTOR_NORMAL, INJECTOR_HIGH, INJECTOR_COUNT };

/* A worker that has been taken from a running thread, for work of a higher priority than its own.
 */
struct loan {
    struct pool_thread *lender;
    unsigned turn; /* the lender's, with whose end the loan ends too */
    weir_priority priority;
};

struct worker {
    struct deque tasks;  /* spawned here: its thread takes the newest, and thieves the oldest */
    struct deque intake; /* a batch from the injector: everyone takes the oldest */
    /* These keep a crowd of thieves off the deques' cache lines. They are only for speed, and a
     * thread that insists ignores them. */
    OWN_CACHE_LINE ATOMIC(bool) may_have_tasks;
    OWN_CACHE_LINE ATOMIC(weir_time) thief_since; /* when the thief that is at work came, or 0 */
    struct counters counters;

    /* The rest belong to the thread that carries it. */
    OWN_CACHE_LINE int index;
    bool has_slot, is_in_round; /* the second: its last job came from a board */
    int loan_count;
    struct loan loans[WEIR_HIGH - WEIR_LOW]; /* each for a higher priority than the last */
    unsigned fairness_steals, false_alarms;
    weir_time last_theft, theft_run_began, last_fairness_steal;
    const uint16_t *steal_order;
    uint32_t next_look;                /* how far along that order, as a fraction; see steal.h */
    uint64_t seen_rounds[BOARD_COUNT]; /* the last on each board that has nothing more for it */
};

/* What the monitor saw of a thread when it last looked. */
struct observation {
    uint64_t look;
    struct sample sample;
    unsigned turn;
    weir_time turn_cpu_time; /* the thread's CPU time when that turn was first seen */
    bool is_blocked, is_in_same_turn;
};

/* See roll.h. */
struct roll {
    OWN_CACHE_LINE ATOMIC(uint64_t) word;
    ATOMIC(unsigned) round;
    ATOMIC(int) shunned; /* the worker on the caller's CPU, until nobody else is free */
    struct roll_job {
        weir_fn *run; /* takes a struct answer, and returns what an offer's function must */
        void *arg;
        struct context *context;
        weir_job *join;
        struct thread *joiner;
        uintptr_t function;
    } job;
    OWN_CACHE_LINE struct lock lock;
};

/* The job of a thread that has answered a roll call. */
struct answer {
    struct offer offer;
    void *arg;
    int place; /* from 0, in the order of answering */
};

/* One of a pool's threads. The record outlives the thread, and serves the next of that number. */
struct pool_thread {
    struct executor executor;
    struct fork_queue fork_queue;
    struct sleeper sleeper;

    /* The thread's own. The monitor may take `worker` away while the thread is at its safepoint. */
    OWN_CACHE_LINE struct scheduler *scheduler;
    struct worker *worker;
    struct work *successor; /* see scheduler_enqueue_successor() */
    int last_worker;
    bool may_start, is_searching, looks_everywhere, insists, has_just_handed_over, has_retired;
    unsigned fairness_picks, next_neighbour;
    int unreviewed_starts;     /* that it may make as a shared thread before it compares loads */
    struct record *counted_in; /* see sharing_note_wait() */
    weir_time stackless_since, free_since;
    /* It has found a new job, and first wakes or starts another thread, which may take its CPU. */
    ATOMIC(bool) has_job_in_hand;
    struct answer answer;
    bool stands_by; /* for another roll call, so its next spin is as long as a team's */

    OWN_CACHE_LINE ATOMIC(int) shared_index; /* see sharing.h */
    ATOMIC(int) os_id;                       /* 0 unless the thread is running */
    ATOMIC(unsigned) declined_round;         /* of the roll */
    ATOMIC(bool) is_in_hook;
    int number;
    struct pool_thread *older; /* leads to every other record */
    struct pool_thread *next;  /* among the ended or the vacant ones */
    bool is_joinable;
    struct os_thread os_thread;
    struct observation observation;
};

/* See threads.h. */
struct threads {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(struct pool_thread *) newest;
    struct pool_thread *ended, *vacant;
    void *(*run_thread)(void *record); /* these two are in run.h, which needs threads.h */
    void (*run_on_fiber)(struct coroutine *coroutine);
    int records, most;
    ATOMIC(int) alive;       /* started, and not yet joined */
    ATOMIC(bool) is_refused; /* the system has refused one since the monitor last looked */
    ATOMIC(bool) has_ended;
    bool is_frozen;
};

struct scheduler {
    /* Seldom or never written once the pool runs. */
    struct worker *workers;
    int worker_count, cpus;
    unsigned most_spinners; /* 0 on one CPU, where spinning only delays what it waits for */
    ATOMIC(bool) is_stopping;
    bool follows_host; /* its active workers follow the CPU mask and quota */
    struct placement *placement;
    const weir_pool_options *options;
    struct context hook_context; /* in which on_start and on_stop run */
    sigset_t signal_mask;
    float_mode float_mode;
    struct sharing *sharing;
    struct monitor *monitor;

    struct injector injectors[INJECTOR_COUNT];
    struct idle idle;
    struct fork_domain forks;
    struct threads threads;
    struct roll roll;
    struct lock freeze_lock;
};

/* What a thread will do next. One member is set. */
struct find {
    struct waiter *ready;
    struct work *work;
    struct stolen_job stolen_job;
    struct pool_thread *relief; /* see roll_answer() */
    bool must_stay;             /* the job is for this very thread to start */
};

/* An estimate. */
static inline bool worker_has_tasks(struct worker *worker)
{
    return deque_size(&worker->tasks) > 0 || deque_size(&worker->intake) > 0;
}

static inline struct pool_thread *current_pool_thread(void)
{
    struct executor *executor = current_executor();
    return executor ? CONTAINER_OF(executor, struct pool_thread, executor) : NULL;
}

/* The calling thread, if it is one of this scheduler's. */
static inline struct pool_thread *scheduler_current_thread(const struct scheduler *scheduler)
{
    struct pool_thread *self = current_pool_thread();
    return self && self->scheduler == scheduler ? self : NULL;
}

static inline struct pool_thread *pool_thread_of_sleeper(struct sleeper *sleeper)
{
    return sleeper ? CONTAINER_OF(sleeper, struct pool_thread, sleeper) : NULL;
}

/* The thread that holds this worker, or NULL. */
static inline struct pool_thread *scheduler_holder(struct scheduler *scheduler, int worker)
{
    return pool_thread_of_sleeper(idle_holder(&scheduler->idle, worker));
}

/* Follow `older` from here for every record. */
static inline struct pool_thread *scheduler_newest_thread(struct scheduler *scheduler)
{
    /* Acquire: pairs with threads_add_record(). */
    return atomic_get(&scheduler->threads.newest, ACQUIRE);
}

static inline uint64_t pool_thread_suspended(struct pool_thread *thread)
{
    return atomic_get(&thread->executor.suspended, RELAXED);
}

/* Whether a job that it started now could delay nobody. */
static inline bool pool_thread_is_free(struct pool_thread *self)
{
    return pool_thread_suspended(self) == 0 && !sleeper_expects_mail(&self->sleeper);
}

static inline bool pool_thread_may_spin(const struct pool_thread *self)
{
    return self->scheduler->most_spinners > 0 && !self->sleeper.shares_cpu;
}

static inline bool scheduler_has_spare_threads(const struct scheduler *scheduler)
{
    return scheduler->threads.most > scheduler->worker_count;
}

#endif
