/* scheduler.h: the part of a pool that runs jobs: its workers, its threads and its queues.
 *
 * A worker is the right to take new work, with a pin and two deques. There is a fixed set of them.
 * A thread carries at most one, and one that carries none runs only what it already has. A job
 * never changes thread, so when it waits, it is the worker that moves. */
#ifndef WORKERS_SCHEDULER_H
#define WORKERS_SCHEDULER_H

#include "queue/deque.h"
#include "queue/injector.h"
#include "base/sample.h"
#include "queue/spill.h"
#include "forkjoin/domain.h"
#include "hardware/ceilings.h"
#include "helpers/board.h"
#include "wait/executor.h"

/* Up to the last but one, each goes before those above it. */
enum injector_kind {
    INJECTOR_LOW,
    INJECTOR_NORMAL,
    INJECTOR_JOINED, /* tasks whose joiners could not run them */
    INJECTOR_HIGH,
    INJECTOR_CANCELLED,  /* tasks to discard */
    INJECTOR_THREADLESS, /* jobs that a worker took, and could get no thread for */
    INJECTOR_COUNT
};

enum { GUEST_NUMBER = -1 };

/* Where a thread is in its round of the sources of jobs. See find.c. */
struct fairness {
    unsigned picks_left, source;
};

struct worker {
    struct deque tasks;  /* spawned here: its thread takes the newest, and thieves the oldest */
    struct spill spill;  /* of `tasks` */
    struct deque intake; /* a batch from the injector: everyone takes the oldest */
    /* These keep a crowd of thieves off the deques' cache lines. They are only for speed, and a
     * thread that insists ignores them. */
    OWN_CACHE_LINE ATOMIC(bool) may_have_tasks;
    ATOMIC(int) thief; /* that of the last group for whose members it searched */
    OWN_CACHE_LINE ATOMIC(weir_time) thief_since; /* when the thief that is at work came, or 0 */
    struct counters counters;
    OWN_CACHE_LINE const struct sleeper *seen_keeper; /* the monitor's */

    /* The rest belong to the thread that carries it. */
    OWN_CACHE_LINE int index;
    bool has_slot, is_in_round; /* the second: its last job came from a board */
    struct fairness fairness;   /* while no thread uses it */
    unsigned fairness_steals, false_alarms;
    weir_time last_theft, theft_run_began, last_fairness_steal, last_fairness_intake;
    const uint16_t *steal_order;
    uint32_t next_look;                /* how far along that order, as a fraction; see steal.h */
    uint64_t seen_rounds[BOARD_COUNT]; /* the last on each board that has nothing more for it */
};

/* What the monitor saw of a thread when it last looked. */
struct observation {
    uint64_t look;
    struct sample sample;
    unsigned turn;
    bool is_in_same_turn;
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
    bool may_start, is_searching, looks_everywhere, insists, has_just_handed_over, has_just_run,
        has_retired;
    bool overtakes;        /* it takes work above `overtaken` without a worker */
    bool was_seen_blocked; /* and so lost its worker, since its last wait */
    int overtaken;
    long sleeps; /* see pool_thread_keeps_blocking() */
    weir_time awake_since, cpu_time;
    unsigned fairness_source, next_neighbour, freed_in_period;
    int unreviewed_starts; /* that it may make as a shared thread before it compares loads */
    weir_time stackless_since, last_refused, free_since;
    struct answer answer;
    bool stands_by; /* for another roll call, so its next spin is as long as a team's */

    OWN_CACHE_LINE ATOMIC(int) shared_index; /* see sharing.h */
    ATOMIC(int) os_id;                       /* 0 unless the thread is running */
    ATOMIC(unsigned) declined_round;         /* of the roll */
    ATOMIC(unsigned) long_turn;              /* the last that the monitor took mail from behind */
    ATOMIC(bool) is_in_hook, has_batons;
    struct lock batons_lock;
    struct list batons; /* see sharing.h */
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
    struct os_priority creators_priority;
    int records;
    ATOMIC(int) alive, peak;              /* started, and not yet joined */
    ATOMIC(int) bound;                    /* on those beyond the first ones */
    ATOMIC(enum ceiling) reached_ceiling; /* at the last try, or CEILING_COUNT */
    /* Since the monitor last looked: the system has refused one; the bound has. */
    ATOMIC(bool) is_refused, are_short;
    ATOMIC(int) came_free;
    weir_time period_ends; /* the monitor's; 0 unless they were short as the period began */
    ATOMIC(bool) has_ended;
    bool is_frozen;

    OWN_CACHE_LINE ATOMIC(unsigned) period;
    OWN_CACHE_LINE struct lock guests_lock;
    struct pool_thread *guests; /* records that none is using */
    struct list requests;       /* under `lock`: waiters for a thread that the monitor must start */
    ATOMIC(bool) has_requests;
};

struct scheduler {
    /* Seldom or never written once the pool runs. */
    struct worker *workers;
    int worker_count, cpus;
    unsigned most_spinners; /* 0 on one CPU, where spinning only delays what it waits for */
    ATOMIC(bool) is_stopping;
    bool follows_host; /* its active workers follow the CPU mask and quota */
    bool has_chosen_workers, joins_in_place, takes_guests;
    int spare_threads; /* the most, or WEIR_UNBOUNDED unless the program has fixed that */
    /* Called as a thread runs out of work. */
    void (*on_idle)(struct scheduler *scheduler);
    /* Called at each of the monitor's looks. Returns when it next needs one. */
    weir_time (*on_look)(struct scheduler *scheduler);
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
    struct board boards[BOARD_COUNT];
    struct threads threads;
    struct roll roll;
    OWN_CACHE_LINE ATOMIC(int) parked_joiners; /* threads kept by a wait for a task or a group */
    OWN_CACHE_LINE struct lock freeze_lock;
    struct prober prober;
    /* The mail that sends a thread to overtake. See monitor/oversight.c. */
    struct overtaking {
        ATOMIC(bool) is_sent;
        struct work work;
        int priority; /* it takes the work above this */
    } overtaking;
};

/* What a thread will do next. One member is set. */
struct find {
    struct waiter *ready;
    struct work *work;
    struct stolen_job stolen_job;
    struct pool_thread *relief; /* see roll_answer() */
    bool is_for_line;           /* the worker goes to the first thread in line */
    bool must_stay;             /* the job is for this very thread to start */
};

/* An estimate. */
static inline bool worker_has_tasks(struct worker *worker)
{
    return deque_size(&worker->tasks) > 0 || deque_has_spilled(&worker->tasks) ||
           deque_size(&worker->intake) > 0;
}

static inline struct pool_thread *pool_thread_of_executor(struct executor *executor)
{
    return CONTAINER_OF(executor, struct pool_thread, executor);
}

static inline struct pool_thread *current_pool_thread(void)
{
    struct executor *executor = current_executor();
    return executor ? pool_thread_of_executor(executor) : NULL;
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
    return scheduler->spare_threads > 0;
}

/* How many are alive. */
static inline int scheduler_spare_threads(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->threads.alive, RELAXED) - scheduler->worker_count;
}

/* Whether any job may have to share a thread. */
static inline bool scheduler_shares_all(const struct scheduler *scheduler)
{
    return scheduler->spare_threads != WEIR_UNBOUNDED;
}

/* Whether a job that it started now could wait. Its own stack serves one that does not share. */
static inline bool pool_thread_has_stack(struct pool_thread *self)
{
    return self->executor.fibers.spares ||
           (!self->executor.shares_all && pool_thread_suspended(self) == 0);
}

#endif
