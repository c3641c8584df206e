/* thread.h: what weir keeps for each thread that uses it. A record is recycled but never freed,
 * so any thread, or a signal handler, may wake one without knowing whether it still exists. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include "base/block.h"
#include "base/spinner.h"
#include "platform/float_mode.h"
#include "platform/os_thread.h"
#include "platform/parker.h"
#include "platform/vitals.h"

/* Linked through the waiters' `next`, since one that timed out is still in its object's list. */
struct waiter_queue {
    struct waiter *first, *last;
};

struct thread {
    struct parker parker;
    ATOMIC(struct waiter *) woken; /* its fibers that other threads have resumed */
    ATOMIC(uint64_t) token_marks;  /* of the tokens that could cancel the waits counted next */
    unsigned token_listeners;
    ATOMIC(bool) in_use;
    struct thread *next;
    ATOMIC(bool) listens_for_cancels;
    bool has_listened;
    struct thread *next_listener; /* once it has */

    OWN_CACHE_LINE struct executor *executor; /* set while waits on this thread can suspend */
    /* If set, it calls this before it resumes a waiter of another executor. */
    void (*before_wake)(struct executor *own, struct waiter *waiter);
    struct waiter_queue ready; /* its fibers whose waits have ended */
    struct block_cache blocks;
    struct spinner spinner;
    int os_id;                      /* 0 until thread_os_id() is first called */
    struct stack_bounds stack;      /* unknown until an outside thread first joins a task */
    uint32_t dice;                  /* the state of its random numbers */
    weir_time last_loop;            /* when it last began one, in rough time */
    struct external *last_external; /* valid in the pool whose identity is last_external_pool */
    uint64_t last_external_pool;
    ATOMIC(weir_pool *) spawns_into; /* see pool_spawn_begin() */
    /* See scratch.c. The last slot is valid in the scratch whose identity is last_scratch. */
    ATOMIC(struct scratch_slot *) slot_being_taken;
    struct scratch_slot *last_slot;
    uint64_t last_scratch;
    bool runs_blocking_calls;
    bool keeps_float_mode; /* on_start has set the next one, for every task on this thread */
    float_mode kept_float_mode;
    ATOMIC(int) * sleepers; /* if set, a count that includes it while it is in thread_park */
};

/* NULL until thread_self() is first called. */
extern __thread struct thread *current_thread WEIR_TLS_MODEL_;
/* Counts the forks of the process. An object made under another count is inherited, and dead. */
extern uint16_t process_generation;

/* Follow `next` from here for every record. */
struct thread *thread_newest(void);
/* A record for a thread about to start, or NULL if memory is short. */
struct thread *thread_acquire(void);
/* Forgets the thread that used the record, and keeps the record. */
void thread_clear(struct thread *thread);
void thread_release(struct thread *thread);
struct thread *thread_adopt_caller(void);

/* NULL if memory is short. thread_park and thread_unpark accept that, and fall back on polling. */
static inline struct thread *thread_self(void)
{
    return LIKELY(current_thread) ? current_thread : thread_adopt_caller();
}

void thread_unpark(struct thread *thread);
/* For the few threads that must hear of every cancellation. */
void thread_listen_for_cancels(struct thread *thread, bool listens);
/* These two are safe in a signal handler. */
void threads_wake_cancel_listeners(void);
void threads_wake_token_listeners(uint64_t mark);
bool threads_spawn_into(const weir_pool *pool);
void threads_after_fork_in_child(void);

/* Call after on_start, with the mode that the thread had before it. */
static inline void thread_keep_float_mode(struct thread *thread, float_mode before)
{
    thread->kept_float_mode = float_mode_get();
    thread->keeps_float_mode = thread->kept_float_mode != before;
}

/* The mode in which a task starts on this thread. */
static inline float_mode thread_float_mode_for_task(const struct thread *thread,
                                                    float_mode spawners)
{
    return UNLIKELY(thread->keeps_float_mode) ? thread->kept_float_mode : spawners;
}

/* For the thread itself. */
static inline int thread_os_id(struct thread *thread)
{
    return LIKELY(thread->os_id) ? thread->os_id : (thread->os_id = vitals_own_id());
}

static inline struct executor *current_executor(void)
{
    return current_thread ? current_thread->executor : NULL;
}

#endif
