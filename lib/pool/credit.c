/* credit.c: loans, and their repayment up the chain. */
#include "pool/credit.h"

#include "base/block.h"
#include "pool/entry.h"

_Static_assert(sizeof(struct credit) <= BLOCK_SIZE, "a credit is one block");

#define CREDIT_LAST_RESORT WEIR_SECONDS(1)
enum { CREDIT_MOST_DOUBLINGS = 20, CREDIT_FORCED_A_STEP = 4 };

static struct lock credit_lock;

struct credit *credit_of(struct activity *activity)
{
    struct credit *credit = activity_credit(activity);
    if (credit)
        return credit;
    struct credit *fresh = block_allocate();
    if (!fresh)
        return NULL;
    struct credit *lender = activity->work ? activity->work->lender : NULL;
    *fresh = (struct credit){.root = lender ? lender->root : fresh};
    /* Release: pairs with activity_credit() in the activity's forks on other threads. */
    if (atomic_cas(&activity->credit, &credit, fresh, ACQ_REL))
        return fresh;
    block_free(fresh);
    return credit;
}

/* Needs the lock, as do the next four. */
static size_t credit_steps(const struct credit *credit, enum force force)
{
    return credit->root->forced_in_tree[force] / CREDIT_FORCED_A_STEP;
}

static bool credit_borrowers_are_timed(struct credit *credit)
{
    return atomic_get(&credit->timed_waits, RELAXED) > credit->children / 2;
}

/* The spawner that can end a stall must get in, even if another uses up the stall's grants. */
static bool credit_may_end_stall(struct credit *credit, struct plea plea)
{
    size_t periods = (size_t)(plea.stall.duration / STALL_CHECK_PERIOD);
    size_t periods_held = MINIMUM(periods, (size_t)(plea.held_for / STALL_CHECK_PERIOD));
    return plea.stall.degree >= STALL_LIKELY && credit->loans <= periods &&
           credit_steps(credit, FORCED_BY_STALL) <= periods_held &&
           !credit_borrowers_are_timed(credit);
}

/* A borrower may need its sibling even while other work runs, and behind any kind of wait: it may
 * poll for it. The delay doubles, so spawners that were only slow gain few. */
static bool credit_is_overdue(struct credit *credit, struct plea plea)
{
    bool may_be_stuck = plea.stall.degree != STALL_NONE || credit->children == 0 ||
                        atomic_get(&credit->waits, RELAXED) > 0;
    size_t doublings = MAXIMUM(credit->loans - 1, credit_steps(credit, FORCED_BY_TIME));
    return may_be_stuck &&
           plea.held_for >= CREDIT_LAST_RESORT << MINIMUM(doublings, (size_t)CREDIT_MOST_DOUBLINGS);
}

static bool credit_try_force(struct credit *credit, struct plea plea)
{
    enum force force = credit_may_end_stall(credit, plea) ? FORCED_BY_STALL : FORCED_BY_TIME;
    if (force == FORCED_BY_TIME && !credit_is_overdue(credit, plea))
        return false;
    credit->forced[force]++;
    credit->root->forced_in_tree[force]++;
    return true;
}

bool credit_borrow(struct credit *credit, struct plea plea, struct watch *watch)
{
    lock_acquire(&credit_lock);
    bool lent = plea.has_grant || credit->loans == 0 || credit_try_force(credit, plea);
    if (lent) {
        credit->loans++;
        credit->children++;
    } else if (watch) {
        list_append(&credit->watches, &watch->link);
    }
    lock_release(&credit_lock);
    return lent;
}

void credit_unwatch(struct credit *credit, struct watch *watch)
{
    lock_acquire(&credit_lock);
    list_remove(&credit->watches, &watch->link);
    lock_release(&credit_lock);
}

bool credit_borrowers_will_wake(struct credit *credit)
{
    lock_acquire(&credit_lock);
    bool will_wake = credit_borrowers_are_timed(credit);
    lock_release(&credit_lock);
    return will_wake;
}

/* Returns whether none is left. One loan needs no force, whichever it is. */
static bool credit_drop_loan(struct credit *credit)
{
    credit->loans--;
    size_t forced = credit->forced[FORCED_BY_TIME] + credit->forced[FORCED_BY_STALL];
    if (forced > 0 && forced == credit->loans) {
        enum force force = credit->forced[FORCED_BY_TIME] > 0 ? FORCED_BY_TIME : FORCED_BY_STALL;
        credit->forced[force]--;
        credit->root->forced_in_tree[force]--;
    }
    return credit->loans == 0;
}

static void credit_repay(struct credit *credit, struct waiter **claimed)
{
    while (credit && credit_drop_loan(credit)) {
        if (!credit->owner_has_ended) {
            for (struct link *link = credit->watches.last; link; link = link->previous) {
                struct waiter *waiter = CONTAINER_OF(link, struct watch, link)->waiter;
                if (waiter_claim(waiter, -EAGAIN))
                    waiter_chain(claimed, waiter);
            }
            return;
        }
        struct credit *lender = credit->lender;
        block_free(credit);
        credit = lender;
    }
}

/* Skips ended lenders with no other loan, so that a relay of tasks keeps only its root. */
static struct credit *credit_shorten(struct credit *lender)
{
    while (lender && lender != lender->root && lender->owner_has_ended && lender->loans == 1) {
        struct credit *next = lender->lender;
        block_free(lender);
        lender = next;
    }
    return lender;
}

NOINLINE bool credit_end(struct credit *own, struct credit *lender)
{
    struct waiter *claimed = NULL;
    lock_acquire(&credit_lock);
    bool was_only_loan = lender && lender->loans == 1;
    if (lender)
        lender->children--;
    if (own && own->loans > 0) {
        own->owner_has_ended = true;
        own->lender = credit_shorten(lender);
    } else {
        if (own)
            block_free(own);
        credit_repay(lender, &claimed);
    }
    lock_release(&credit_lock);
    waiters_resume(claimed);
    return was_only_loan;
}

static void borrower_count_wait(const struct context *context, const struct waiter *waiter,
                                unsigned change)
{
    struct credit *lender = context->activity->work->lender;
    if (waiter->reason != WAIT_FORK)
        (void)atomic_add(&lender->waits, change, RELAXED);
    if ((waiter->outlook & ~OUTLOOK_HOLDS_LOCK) == OUTLOOK_TIMED ||
        waiter->reason == WAIT_BLOCKING_CALL)
        (void)atomic_add(&lender->timed_waits, change, RELAXED);
}

static void borrower_before_wait(const struct wait_hook *hook, const struct context *context,
                                 const struct waiter *waiter)
{
    (void)hook;
    borrower_count_wait(context, waiter, 1);
}

static void borrower_after_wait(const struct wait_hook *hook, const struct context *context,
                                const struct waiter *waiter)
{
    (void)hook;
    borrower_count_wait(context, waiter, -1U);
}

const struct wait_hook borrower_wait_hook = {borrower_before_wait, borrower_after_wait,
                                             &pool_wait_hook};

void credits_before_fork(void)
{
    lock_acquire(&credit_lock);
}

void credits_after_fork(void)
{
    lock_release(&credit_lock);
}
