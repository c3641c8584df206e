/* waiter.h: the one way to wait. It suspends a fiber, or blocks a thread.
 *
 * A waiter lives on the caller's stack. Wake, timeout and cancellation race to claim it, and only
 * the winner resumes it. An object claims its waiters under its own lock, removes those it won,
 * and resumes them after unlocking. A waiter that something else won takes the lock once more, and
 * removes itself unless a search has passed it meanwhile. */
#ifndef WAIT_WAITER_H
#define WAIT_WAITER_H

#include "base/timers.h"
#include "platform/lock.h"

enum wait_reason {
    /* These end when other work acts. */
    WAIT_TASK,
    WAIT_GROUP,
    WAIT_SEMAPHORE,
    WAIT_SEND,
    WAIT_RECEIVE,
    WAIT_BACKLOG,
    WAIT_CAPACITY,
    WAIT_FORK,
    WAIT_TICKET,
    /* These end by themselves, or through the world outside. */
    WAIT_SLEEP,
    WAIT_YIELD,
    WAIT_DESCRIPTOR,
    WAIT_BLOCKING_CALL
};

enum { WAITER_UNCLAIMED = 1 };

struct waiter {
    ATOMIC(int) outcome;
    ATOMIC(bool) resumed; /* for a blocked thread */
    bool is_passed;       /* a search has removed it, though something else won it */
    struct link link;     /* in the list of the object it waits for */
    struct waiter *next;  /* once claimed */
    struct thread *thread;
    struct fiber *fiber; /* NULL if it blocks the thread */
    struct timer timer;

    /* Set before parking, if wanted: cancelling either ends the wait. */
    struct scope *scopes[2];
    /* For a blocked thread: descriptors that end the wait, after one spare entry. */
    struct pollfd *descriptors;
    size_t descriptor_count;
    /* The object's own, to pass things in and out. */
    void *item;
    int result;

    enum wait_reason reason;
    const void *object;
    weir_time since;
};

/* The wait cannot be cancelled. */
void waiter_init(struct waiter *waiter, enum wait_reason reason, const void *object);
/* The wait ends if the calling code is cancelled. */
void waiter_init_cancellable(struct waiter *waiter, enum wait_reason reason, const void *object);
/* Returns what it was claimed with: 0, -ETIMEDOUT or -ECANCELED. Keeps errno. */
int waiter_park(struct waiter *waiter, weir_time deadline);
/* Call with the lock held. Joins the list, unlocks and parks; it is off the list on return. */
int waiter_park_in(struct waiter *waiter, struct list *list, struct lock *lock, weir_time deadline);

static inline bool waiter_claim(struct waiter *waiter, int outcome)
{
    int expected = WAITER_UNCLAIMED;
    /* Relaxed: what the winner hands over travels with waiter_resume(). */
    return atomic_cas(&waiter->outcome, &expected, outcome, RELAXED);
}

static inline struct waiter *waiter_of_link(struct link *link)
{
    return CONTAINER_OF(link, struct waiter, link);
}

static inline void waiter_chain(struct waiter **chain, struct waiter *claimed)
{
    claimed->next = *chain;
    *chain = claimed;
}

/* Claims the first that can be claimed, and returns it as a chain of one, or NULL. Removes it and
 * all before it. */
struct waiter *waiters_claim_first(struct list *list);
/* Adds all that can be claimed to the chain, in order, with this result. */
void waiters_claim_all(struct list *list, int result, struct waiter **chain);
/* The waiter may be gone before this returns. */
void waiter_resume(struct waiter *waiter);
void waiters_resume(struct waiter *chain);

#endif
