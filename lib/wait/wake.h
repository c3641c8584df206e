/* wake.h: a wait as its waker sees it.
 *
 * A waiter lives on the caller's stack. Wake, timeout and cancellation race to claim it, and only
 * the winner resumes it. An object has a list of watches, each of which leads to a waiter. It
 * claims them under its own lock, removes those it won, and resumes them after unlocking. A waiter
 * then removes its other watches, each under its list's lock, unless a waker that failed to claim
 * it has done so. */
#ifndef WAIT_WAKE_H
#define WAIT_WAKE_H

#include "base/thread.h"
#include "base/timers.h"
#include "platform/lock.h"
#include "wait/reason.h"

enum { WAITER_UNCLAIMED = 1 };

/* A waiter's place in one list. It has one of its own, and more for scopes and a select's cases. */
struct watch {
    struct link link;
    struct waiter *waiter; /* NULL once it is off the list */
};

struct waiter {
    ATOMIC(int) outcome;
    ATOMIC(bool) resumed;      /* for a blocked thread */
    ATOMIC(bool) wants_worker; /* see workers/aside.h */
    bool gives_way; /* afterwards its thread gets in line behind queued work, unless it is urgent */
    bool is_parent; /* it waits for tasks, or for room for them */
    struct watch watch;
    struct watch *winner; /* the one through which it was claimed, if any */
    struct waiter *next;  /* once claimed */
    struct thread *thread;
    struct fiber *fiber; /* NULL unless an executor has the wait */
    int result;          /* the object's own */
    struct timer timer;

    /* Set before parking, if wanted: cancelling either ends the wait. */
    struct scope *scopes[2];
    /* For a blocked thread: descriptors that end the wait, after one unused entry. */
    struct pollfd *descriptors;
    size_t descriptor_count;
    const struct aside_call *in_place; /* what the thread runs instead of parking, or NULL */
    void *item;                        /* the object's own, to pass things in and out */

    const struct activity *activity; /* of the code that waits; may be NULL */
    enum wait_reason reason;
    uint16_t load, partnership; /* what it adds to its executor's `load` and `partners` */
    const void *object;
    weir_time since;
};

/* All that passes between a waker and the waiter's thread. Each reads it and then writes it. */
static inline void waiter_prefetch(struct waiter *waiter)
{
    PREFETCH_TO_WRITE(waiter);
    PREFETCH_TO_WRITE(&waiter->result);
}

static inline bool waiter_claim(struct waiter *waiter, int outcome)
{
    int expected = WAITER_UNCLAIMED;
    /* Relaxed: what the winner hands over travels with waiter_resume(). */
    return atomic_cas(&waiter->outcome, &expected, outcome, RELAXED);
}

static inline bool waiters_are_rivals(const struct waiter *one, const struct waiter *other)
{
    return one->object == other->object && one->reason == other->reason;
}

static inline struct waiter *waiter_of_link(struct link *link)
{
    return CONTAINER_OF(link, struct watch, link)->waiter;
}

/* These two need the list's lock. */
static inline void watch_join(struct list *list, struct watch *watch, struct waiter *waiter)
{
    watch->waiter = waiter;
    list_append(list, &watch->link);
}

static inline void watch_leave(struct list *list, struct watch *watch)
{
    if (watch->waiter)
        list_remove(list, &watch->link);
    watch->waiter = NULL;
}

static inline void waiter_chain(struct waiter **chain, struct waiter *claimed)
{
    claimed->next = *chain;
    *chain = claimed;
}

/* Claims the first that can be claimed, and returns it as a chain of one, or NULL. Removes it and
 * all before it. */
static inline struct waiter *waiters_claim_first_as(struct list *list, int outcome)
{
    for (struct link *link; (link = list_take(list));) {
        struct watch *watch = CONTAINER_OF(link, struct watch, link);
        struct waiter *waiter = watch->waiter;
        watch->waiter = NULL;
        if (FAULT_POINT(claim_case, waiter_claim(waiter, outcome))) {
            /* The analyser thinks that a watch could come out of its list twice. */
            waiter->winner = watch; // NOLINT(clang-analyzer-core.NullDereference)
            waiter->next = NULL;
            return waiter;
        }
    }
    return NULL;
}

static inline struct waiter *waiters_claim_first(struct list *list)
{
    return waiters_claim_first_as(list, 0);
}

/* Moves all that can be claimed to the chain, in order, with this outcome. */
void waiters_claim_all(struct list *list, int outcome, struct waiter **chain);
/* The waiter may be gone before this returns. */
void waiter_resume(struct waiter *waiter);
void waiters_resume(struct waiter *chain);

static inline void waiter_queue_append(struct waiter_queue *queue, struct waiter *waiter)
{
    waiter->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = waiter;
    queue->last = waiter;
}

static inline struct waiter *waiter_queue_take(struct waiter_queue *queue)
{
    struct waiter *waiter = queue->first;
    if (waiter)
        queue->first = waiter->next;
    return waiter;
}

#endif
