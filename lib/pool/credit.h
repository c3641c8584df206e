/* credit.h: lets a nested spawner have one child above capacity, so that nesting cannot deadlock.
 *
 * The loan lasts until that child, and every loan that it made in turn, has ended. So the excess
 * is one chain for each spawner, and grows with depth alone.
 *
 * A child may need a sibling, so a spawner that seems stuck forces a further loan in the end. That
 * starts another chain, whose spawners may all seem stuck in their turn. So the credits under one
 * root count their forced loans together, and each one makes the next wait longer. */
#ifndef POOL_CREDIT_H
#define POOL_CREDIT_H

#include "base/context.h"
#include "base/work.h"
#include "pool/stall.h"
#include "wait/scope.h"
#include "wait/waiter.h"

/* What forces a loan. Each has its own count, since a stall's loans come much faster. */
enum force { FORCED_BY_TIME, FORCED_BY_STALL, FORCE_COUNT };

/* All credits share one lock, which only work above capacity takes. */
struct credit {
    size_t loans;                       /* not yet repaid */
    size_t children;                    /* borrowers that have not ended */
    size_t forced[FORCE_COUNT];         /* of those loans */
    struct credit *root;                /* the top of its chain, which outlives it; may be itself */
    size_t forced_in_tree[FORCE_COUNT]; /* in a root: the forced loans of all its credits */
    bool owner_has_ended;               /* the last repayment frees it */
    struct credit *lender;              /* once it has: whom to repay then */
    struct list watches;
    /* Its borrowers' waits: all of them, and those that will end by themselves. */
    ATOMIC(unsigned) waits, timed_waits;
};

/* Why a spawner should get a loan when it already has one out. */
struct plea {
    bool has_grant;     /* one of the stall's, which the pool counts */
    struct stall stall; /* as the spawner last saw it */
    weir_time held_for;
};

/* The activity's credit, or NULL if memory is short. */
struct credit *credit_of(struct activity *activity);
/* Makes a loan if none is out, or if the plea earns one. If not, and `watch` is given, the next
 * repayment ends its waiter's wait with -EAGAIN; call credit_unwatch afterwards. */
bool credit_borrow(struct credit *credit, struct plea plea, struct watch *watch);
void credit_unwatch(struct credit *credit, struct watch *watch);
/* Whether most of its borrowers are in waits that will end by themselves. */
bool credit_borrowers_will_wake(struct credit *credit);
/* Ends an activity's own credit, and the loan that admitted it. Either may be NULL. Returns whether
 * that was the lender's only loan. */
bool credit_end(struct credit *own, struct credit *lender);
void credits_before_fork(void);
void credits_after_fork(void);

static inline struct credit *activity_credit(struct activity *activity)
{
    /* Acquire: pairs with the swap in credit_of(). */
    return atomic_get(&activity->credit, ACQUIRE);
}

/* For a task that was admitted on a loan: it counts the task's waits for the lender. */
extern const struct wait_hook borrower_wait_hook;

#endif
