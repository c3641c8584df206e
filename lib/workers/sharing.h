/* sharing.h: the threads that hold jobs which the program has asked to share.
 *
 * There is an entry for each worker, and so at most that many shared threads. Such a thread leaves
 * its entry only by itself, and only when it holds no job and expects none. So no other job ever
 * starts beside one that shares, unless the program has fixed the number of spare threads. With
 * none, every thread is shared for good. */
#ifndef WORKERS_SHARING_H
#define WORKERS_SHARING_H

#include "workers/idle.h"
#include "workers/mail.h"

struct sharing {
    OWN_CACHE_LINE struct lock lock;
    ATOMIC(int) count;
    /* See search/gathering.h. */
    OWN_CACHE_LINE ATOMIC(struct pool_thread *) gatherer;
    ATOMIC(uint64_t) fill; /* the most that its executor's `partners` may be */
    ATOMIC(weir_time) last_vain_watch;
    OWN_CACHE_LINE ATOMIC(struct pool_thread *) threads[]; /* NULL where an entry is vacant */
};

/* A wake that others depend on its waiter to act upon, as that of a mutex's first waiter. A fiber
 * cannot act while another keeps its thread, so the monitor then passes the wake on. */
struct movable_wake {
    struct link link;
    bool is_listed; /* false once it has been passed on */
    /* Called with the lock, which it must release. Until then the waiter cannot go on. */
    void (*pass_on)(struct movable_wake *wake, struct lock *lock);
};

static inline struct pool_thread *sharing_thread(struct sharing *sharing, int index)
{
    /* Acquire: pairs with sharing_enrol(). */
    return atomic_get(&sharing->threads[index], SEQ_CST);
}

/* Whether it is still in a turn that the monitor has taken mail from behind. */
static inline bool pool_thread_is_held_up(struct pool_thread *thread)
{
    return executor_is_in_turn(&thread->executor, atomic_get(&thread->long_turn, RELAXED));
}

static inline bool sharing_has_vacancy(const struct scheduler *scheduler)
{
    return atomic_get(&scheduler->sharing->count, RELAXED) < scheduler->worker_count;
}

/* For the thread itself, or before it starts. False if the system refuses. */
bool sharing_map_stacks(struct pool_thread *thread);
/* Makes a thread shared, at the first vacant entry from `index` on. False if there is none. The
 * caller is that thread, or has reserved it. */
bool sharing_enrol(struct pool_thread *thread, int index);
/* For a thread that holds no job. False if it must stay, because it expects mail. */
bool sharing_leave(struct pool_thread *self);
/* Reserves the shared thread at this entry, or returns NULL if it has just left. */
struct pool_thread *sharing_reserve(struct sharing *sharing, int index);

/* Call before resuming a waiter that has been suspended on that thread. */
void movable_wake_give(struct pool_thread *thread, struct movable_wake *wake);
/* For that waiter. False if the wake has been passed on. */
bool movable_wake_take(struct pool_thread *self, struct movable_wake *wake);
/* For the monitor. */
void movable_wakes_pass_on(struct pool_thread *thread);

#endif
