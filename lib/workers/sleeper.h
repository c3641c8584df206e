/* sleeper.h: one of a pool's threads, as those who wake it see it: its worker, its pin and its
 * mail. */
#ifndef WORKERS_SLEEPER_H
#define WORKERS_SLEEPER_H

#include "base/thread.h"
#include "base/work.h"
#include "platform/lock.h"

struct placement;

enum { NO_WORKER = -1 };

struct sleeper {
    OWN_CACHE_LINE ATOMIC(uint64_t) rest; /* see rest.h */
    /* These change under the idle lock. */
    ATOMIC(int) worker; /* given to it, though it may not have noticed yet */
    ATOMIC(int) home;   /* the worker whose CPUs it is pinned to, or NO_WORKER */
    struct list *parked_in;
    struct link link;
    uint64_t suspended; /* how many fibers it held as it parked */
    bool is_called;     /* it counts as searching, from the moment that a producer chose it */
    bool shares_cpu;    /* with that producer, which its spinning would only delay */
    bool has_retired;
    bool is_guest;           /* an outside thread, which is never pinned or parked here */
    ATOMIC(bool) is_in_line; /* it is running, and `parked_in` is one of the lines */
    bool is_shared;          /* the thread sets this itself, before it parks */
    bool is_searching;       /* the thread's own: it is in the count of those that search */
    struct thread *thread;

    struct lock pin_lock;
    int os_id, pin;  /* os_id is 0 while the thread is not running */
    bool is_unbound; /* it keeps the creator's mask for now */

    /* Jobs that other threads have taken for this one to start. A sender first adds to `expected`,
     * which keeps the thread from counting as free, and the job counts there until it is taken. */
    OWN_CACHE_LINE ATOMIC(size_t) expected;
    ATOMIC(bool) has_mail;
    struct lock mail_lock;
    struct list mail;
};

/* The thread calls the first as it starts, and the second before it ends. */
void sleeper_start_pinning(struct sleeper *sleeper, const struct placement *placement);
void sleeper_stop_pinning(struct sleeper *sleeper);
/* Pins the thread as `home` says. Any thread may call it, and `sleeper` may be NULL. Unless
 * `is_forced`, it does nothing if the home has not changed. */
void sleeper_follow_home(struct sleeper *sleeper, const struct placement *placement,
                         bool is_forced);

/* For the thread itself: gives it the creator's mask, whatever its home, or ends that. */
void sleeper_set_unbound(struct sleeper *sleeper, const struct placement *placement,
                         bool is_unbound, bool has_inactive_workers);

static inline void sleeper_reserve(struct sleeper *sleeper)
{
    (void)atomic_add(&sleeper->expected, 1, SEQ_CST);
}

static inline bool sleeper_expects_mail(struct sleeper *sleeper)
{
    return atomic_get(&sleeper->expected, SEQ_CST) > 0;
}

static inline bool sleeper_has_worker(struct sleeper *sleeper)
{
    return atomic_get(&sleeper->worker, RELAXED) != NO_WORKER;
}

/* Ends a reservation by delivering `work`, or nothing if that is NULL, and unparks the thread. */
void sleeper_deliver(struct sleeper *sleeper, struct work *work);
/* Any thread may take mail. NULL if there is none. */
struct work *sleeper_take_mail(struct sleeper *sleeper);

#endif
