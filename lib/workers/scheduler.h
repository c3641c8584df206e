/* scheduler.h: the part of a pool that runs jobs: its workers, its threads and its queues. */
#ifndef WORKERS_SCHEDULER_H
#define WORKERS_SCHEDULER_H

#include "hardware/ceilings.h"
#include "queue/registry.h"
#include "workers/pool_thread.h"

/* Up to the last but one, each goes before those above it. */
enum injector_kind {
    INJECTOR_LOW,
    INJECTOR_NORMAL,
    INJECTOR_JOINED, /* tasks that a joiner, or a held task, waits for */
    INJECTOR_HIGH,
    INJECTOR_CANCELLED,  /* tasks to discard */
    INJECTOR_THREADLESS, /* jobs that a worker took, and could get no thread for */
    INJECTOR_COUNT
};

/* There is a line for each priority, and one above them for threads that discard cancelled tasks.
 */
enum { NOT_IN_LINE = WEIR_LOW - 1, LINE_COUNT = WEIR_HIGH + 1 - NOT_IN_LINE };

/* See idle.h and handover.h. */
struct idle {
    OWN_CACHE_LINE ATOMIC(unsigned) word;
    /* A bit for each worker that may be resting. Only whoever has the worker changes its bit. */
    OWN_CACHE_LINE ATOMIC(uint64_t) resting[WEIR_MAX_WORKERS / 64];

    OWN_CACHE_LINE ATOMIC(int) line_priority; /* the highest with a thread in it, or NOT_IN_LINE */
    ATOMIC(unsigned)
    line_streak; /* the workers that the lines have had since queued work had one */

    OWN_CACHE_LINE struct lock lock;
    struct list workers;                      /* that have no thread */
    struct list free_threads, loaded_threads; /* parked, with no worker */
    struct list waking_threads;               /* called to a worker, and yet to pick it up */
    struct list lines[LINE_COUNT];
};

/* See threads.h. */
struct threads {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(struct pool_thread *) newest;
    struct pool_thread *ended, *vacant[2]; /* by whether they have a number */
    void *(*run_thread)(void *record);     /* these two are in search/run.h */
    void (*run_on_fiber)(struct coroutine *coroutine);
    struct os_priority creators_priority;
    int records;
    ATOMIC(int) alive, peak;              /* with a number, and not yet joined */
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
    struct list turned_away;    /* see joining/guest.h */
    struct list requests;       /* under `lock`: waiters for a thread that the monitor must start */
    ATOMIC(bool) has_requests;
};

/* See forks.h for the first three, and forkjoin/external.h for the rest. */
struct externals {
    OWN_CACHE_LINE ATOMIC(int) computing;
    ATOMIC(int) displaced;
    ATOMIC(bool) keep_a_worker_idle;

    OWN_CACHE_LINE struct lock lock;
    size_t count;
    ATOMIC(struct external *) newest; /* leads to all the others */
    struct external *newest_listed;   /* leads to those that are always in the registry */
    struct external *vacant;          /* the others that are not in use */
};

struct scheduler {
    /* These do not change once the pool runs. */
    struct worker *workers;
    int worker_count, cpus;
    unsigned most_spinners; /* 0 on one CPU, where spinning only delays what it waits for */
    bool follows_host;      /* its active workers follow the CPU mask and quota */
    bool has_chosen_workers, joins_in_place, takes_guests;
    int spare_threads; /* the most, or WEIR_UNBOUNDED unless the program has fixed that */
    struct board *boards;
    struct roll *roll;
    struct sharing *sharing;
    struct placement *placement;
    const weir_pool_options *options;
    uint64_t identity; /* never reused, unlike its address */
    struct monitor *monitor;
    struct thread *monitor_thread;
    /* Called as a thread runs out of work. */
    void (*on_idle)(struct scheduler *scheduler);
    /* Called at each of the monitor's looks. Returns when it next needs one. */
    weir_time (*on_look)(struct scheduler *scheduler);
    struct context hook_context; /* in which on_start and on_stop run */
    sigset_t signal_mask;
    float_mode float_mode;

    /* These seldom change. */
    OWN_CACHE_LINE ATOMIC(int) active; /* workers from this number up take no new work */
    ATOMIC(unsigned) urgent;           /* see queue/urgency.h */
    ATOMIC(bool) is_stopping;
    ATOMIC(bool) needs_hurry;    /* the monitor should not wait for its next look */
    ATOMIC(bool) wants_watch;    /* a loop has deferred an offer since the monitor last looked */
    ATOMIC(bool) may_have_needs; /* urgent work may wait for a task here; see task/triage.h */
    ATOMIC(bool) lacks_thread;   /* a wake-up has found no thread parked */

    struct deque injectors[INJECTOR_COUNT];
    struct registry registry;
    struct idle idle;
    struct threads threads;
    struct externals externals;
    OWN_CACHE_LINE ATOMIC(size_t) suspended_thefts;
    OWN_CACHE_LINE ATOMIC(unsigned) parked_forkers; /* threads kept by a wait for a stolen job */
    OWN_CACHE_LINE ATOMIC(int) parked_parents;      /* and by a join, or a wait for room */
    /* See crowding.h. The early ones among those; and as many as when the last was taken. */
    ATOMIC(int) early_parents, earlier_parents;
    ATOMIC(weir_time) last_took_early[INJECTOR_COUNT];
    OWN_CACHE_LINE struct lock freeze_lock;
    struct prober prober;
    /* The mail that sends a thread to overtake. See monitor/oversight.c. */
    struct overtaking {
        ATOMIC(bool) is_sent;
        struct work work;
        int priority; /* it takes the work above this */
    } overtaking;
};

static inline int scheduler_active(struct scheduler *scheduler)
{
    return atomic_get(&scheduler->active, RELAXED);
}

/* The calling thread, if it is one of this scheduler's. */
static inline struct pool_thread *scheduler_current_thread(const struct scheduler *scheduler)
{
    struct pool_thread *self = current_pool_thread();
    return self && self->scheduler == scheduler ? self : NULL;
}

/* The thread that holds this worker. NULL if the worker is idle, or not active. */
static inline struct pool_thread *scheduler_holder(struct scheduler *scheduler, int worker)
{
    struct pool_thread *thread = worker_thread(&scheduler->workers[worker]);
    return pool_thread_is_resting(thread) ? NULL : thread;
}

/* Follow `older` from here for every record. */
static inline struct pool_thread *scheduler_newest_thread(struct scheduler *scheduler)
{
    /* Acquire: pairs with threads_add_record(). */
    return atomic_get(&scheduler->threads.newest, ACQUIRE);
}

/* Urgent work waits for a task of this pool, or depends on one. */
static inline void scheduler_note_urgent_need(struct scheduler *scheduler)
{
    if (!atomic_get(&scheduler->may_have_needs, RELAXED))
        atomic_set(&scheduler->may_have_needs, true, RELAXED);
}

/* Call as code begins to wait for an unfinished task of the pool. */
static inline void scheduler_note_wait(struct scheduler *scheduler)
{
    if (UNLIKELY(context_priority(context_read()) == WEIR_HIGH))
        scheduler_note_urgent_need(scheduler);
}

static inline bool pool_thread_may_spin(const struct pool_thread *self)
{
    return self->scheduler->most_spinners > 0 && !self->shares_cpu;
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

#endif
