/* executor.h: the waits on one of a pool's threads: their fibers, timers and descriptors.
 *
 * A job that keeps its thread to itself waits on its own stack. One that shares the thread is
 * suspended, and the executor switches to a fiber that is ready, or else to an idle one, at whose
 * base is the scheduler's loop. The executor knows nothing of workers, or of where new work comes
 * from. Only its own thread may call the functions that change it. */
#ifndef WAIT_EXECUTOR_H
#define WAIT_EXECUTOR_H

#include "base/counters.h"
#include "wait/descriptors.h"
#include "wait/fiber.h"
#include "wait/safepoint.h"
#include "wait/token.h"
#include "wait/wait_group.h"

/* One fiber's stay on the thread, from its start or resumption until it waits or ends. */
struct turn {
    ATOMIC(unsigned) number;
    ATOMIC(weir_priority) priority;
    ATOMIC(uintptr_t) function; /* 0 while the thread is parked between turns */
};

enum { ONE_PARTNER = MOST_PARTNERS }; /* as `partners` counts it */

struct executor {
    /* Other threads read these. */
    OWN_CACHE_LINE struct safepoint safepoint;
    struct turn turn;
    OWN_CACHE_LINE
    ATOMIC(uint64_t) suspended;
    ATOMIC(uint64_t) load;
    ATOMIC(uint64_t) partners;    /* these two are sums over the suspended; see struct waiter */
    ATOMIC(uint64_t) joiners;     /* jobs in whose place another is running */
    ATOMIC(uint64_t) waits_begun; /* by the suspended and the joiners, ever */
    /* Rough times, for executor_jobs_compute(). The first is 0 unless a first turn is being timed,
     * which is done in steps, from one call that passes an item to the next. */
    ATOMIC(weir_time) step_began, computed, excused;

    OWN_CACHE_LINE struct thread *thread;
    struct counters *counters; /* its worker's, or NULL; see safepoint_hold() */
    struct fiber *newest;      /* the last to suspend, if it is still suspended */
    /* One fiber switches straight to the next, unless one of these two calls for the loop. */
    ATOMIC(unsigned) * urgent;
    unsigned picks_to_fairness;

    bool shares_all; /* any job is suspended when it waits, since spare threads may run out */
    /* Returns once the thread's only waiter is ready, or has yielded. */
    void (*wait_alone)(struct executor *executor, struct waiter *waiter);

    bool has_signalled; /* a condition, since it began to gather tasks */
    bool yielded_is_next;
    unsigned last_hastening; /* the number of that turn; see executor_hasten() */
    struct waiter_queue yielded;
    struct wait_group_batch batch;
    struct fibers fibers;
    struct timers timers;
    struct descriptors descriptors;
    weir_time last_poll, last_cooperation;
    unsigned looks_in_tick, calls_to_skip; /* see waiter_cooperate() */
    struct scope *local_scope;             /* see waiter_local_scope() */
    unsigned local_scope_users; /* the waits that rely on the executor's reference to it */
    const void *last_scope;     /* only compared */
};

/* Runs other things until the waiter has been resumed. */
void executor_suspend(struct executor *executor, struct waiter *waiter, weir_time deadline);
/* Takes a ready fiber, if the loop would choose one. */
struct waiter *executor_next_fiber(struct executor *executor);
/* Switches to the fiber of a waiter that has been taken from the ready or the yielded queue. */
void executor_resume(struct executor *executor, struct waiter *waiter);
/* As waiter_resume, for one that can empty or fill a buffer. */
void executor_hasten(struct waiter *waiter);
/* Parks until it is unparked, a timer or a descriptor is due, or the deadline has come. */
void executor_park(struct executor *executor, weir_time deadline);
/* Each wait that still uses the local scope gets a reference of its own. */
void executor_drop_local_scope(struct executor *executor);
/* Frees what it has kept for the sake of later waits. */
void executor_forget_waits(struct executor *executor);
/* Frees all that it holds, as its thread ends. Another thread may then start on it. */
void executor_clear(struct executor *executor);

/* Parks the calling thread with whatever code it is running, and may return early. */
void thread_park(struct thread *thread, weir_time deadline);

/* From the program's code: these count for the thread's worker, if it has one. The first returns
 * the mode that the worker was in. */
enum mode executor_switch_mode(struct executor *executor, enum mode mode);
void executor_note_steal(struct executor *executor);

static inline struct job *executor_job(struct executor *executor)
{
    return &executor->fibers.current->job;
}

/* Those of the calling job, or NULL outside one. */
static inline struct holdings *current_holdings(void)
{
    struct executor *executor = current_executor();
    return executor ? &executor_job(executor)->holdings : NULL;
}

static inline bool executor_is_in_turn(struct executor *executor, unsigned number)
{
    return atomic_get(&executor->turn.function, RELAXED) &&
           atomic_get(&executor->turn.number, RELAXED) == number;
}

static inline bool executor_has_partners(struct executor *executor)
{
    return atomic_get(&executor->partners, RELAXED) > 0;
}

/* Whether the latest jobs did enough before their first waits to repay a thread each. */
bool executor_jobs_compute(struct executor *executor);
void executor_end_step(struct executor *executor, bool ends_turn);

static inline void executor_note_call(struct executor *executor, bool ends_turn)
{
    if (UNLIKELY(atomic_get(&executor->step_began, RELAXED)))
        executor_end_step(executor, ends_turn);
}

static inline bool executor_job_is_alone(struct executor *executor)
{
    return !executor->shares_all && !executor_job(executor)->shares_thread;
}

/* If not, a wait blocks the thread and all that it holds. */
static inline bool executor_can_wait(struct executor *executor)
{
    return executor->fibers.idle || executor_job_is_alone(executor);
}

static inline void executor_show_job(struct executor *executor, const struct job *job)
{
    atomic_set(&executor->turn.priority, job_priority(job), RELAXED);
    atomic_set(&executor->turn.function, job->function, RELAXED);
}

static inline void executor_begin_turn(struct executor *executor, const struct fiber *fiber)
{
    counter_add(&executor->turn.number, 1);
    executor_show_job(executor, &fiber->job);
}

/* Call before the current fiber starts on the program's code. */
static inline void executor_begin_job(struct executor *executor, uintptr_t function,
                                      weir_priority priority)
{
    struct job *job = executor_job(executor);
    job->function = function;
    job->priority = priority;
    /* A join is a call, so what it runs is part of the joiner's turn. */
    counter_add(&executor->turn.number, !job->joiner);
    executor_show_job(executor, job);
    safepoint_enter(&executor->safepoint);
}

void executor_collect_woken(struct executor *executor);
void executor_check_clock(struct executor *executor);

/* Moves every waiter whose wait has ended to the thread's ready queue. */
static ALWAYS_INLINE void executor_attend(struct executor *executor)
{
    struct thread *thread = executor->thread;
    tokens_deliver();
    if (atomic_get(&thread->woken, RELAXED))
        executor_collect_woken(executor);
    /* Whatever the clock made ready would only queue behind these. */
    bool has_queue = thread->ready.first && thread->ready.first->next;
    if ((timers_first(&executor->timers) || executor->descriptors.interests > 0) &&
        (!has_queue || executor->picks_to_fairness == 0))
        executor_check_clock(executor);
}

#endif
