/* overdraft.c: accounts, and the spawners that are held. See overdraft.h. */
#include "pool/overdraft.h"

/* One held spawn. */
struct hold {
    struct link link;
    weir_pool *pool;
    struct account *account;
    struct waiter *waiter;
    /* The second that is being counted, or 0 until the monitor has begun the next. */
    weir_time valve_due;
    bool has_seen_idle_worker;
};

struct hold_bucket hold_buckets[1 << HOLD_BUCKET_BITS];

static struct account *activity_account(struct activity *activity)
{
    /* Acquire: pairs with account_open(), in a fork of the same activity on another thread. */
    return atomic_get(&activity->account, ACQUIRE);
}

/* NULL if memory is short. */
static struct account *account_open(struct activity *activity)
{
    struct account *account = activity_account(activity), *fresh;
    if (account || !(fresh = block_allocate()))
        return account;
    atomic_set(&fresh->references, 1, RELAXED);
    atomic_set(&fresh->overdrafts, 1, RELAXED);
    fresh->spawner = (uintptr_t)activity;
    /* Release: pairs with activity_account(). */
    if (atomic_cas(&activity->account, &account, fresh, ACQ_REL))
        return fresh;
    block_free(fresh);
    return account;
}

static void account_release(struct account *account)
{
    /* Release and acquire: the last holder sees all that the others did. */
    if (atomic_sub(&account->references, 1, SEQ_CST) == 1)
        block_free(account);
}

/* How many more children it may have, given its references. */
static int64_t account_room(struct account *account, size_t references, const weir_pool *pool)
{
    int64_t allowed = (int64_t)atomic_get(&account->overdrafts, RELAXED) * pool->options.overdraft;
    return FAULT_POINT(overdraft, allowed) - (int64_t)(references - 1);
}

int overdraft_charge(const weir_pool *pool, struct parentage *child)
{
    if (child->word & CHILD_IS_CHARGED)
        return 0;
    struct account *account = account_open(context_read()->activity);
    if (!account)
        return -ENOMEM;
    size_t references = atomic_get(&account->references, RELAXED);
    /* What the valve has given lasts only as long as the children that needed it. */
    if (references == 1)
        atomic_set(&account->overdrafts, 1, RELAXED);
    do {
        if (account_room(account, references, pool) <= 0)
            return -EAGAIN;
    } while (!atomic_cas(&account->references, &references, references + 1, RELAXED));
    child->word = (uintptr_t)account | CHILD_IS_CHARGED;
    return 0;
}

static int64_t hold_room(const struct hold *hold)
{
    return account_room(hold->account, atomic_get(&hold->account->references, SEQ_CST), hold->pool);
}

static void hold_claim(struct hold *hold, struct waiter **claimed)
{
    if (waiter_claim(hold->waiter, -EAGAIN))
        waiter_chain(claimed, hold->waiter);
}

/* Waking a spawner for each child costs more than a short child does. So it waits for half an
 * overdraft, or until a worker idles or the monitor looks. */
static void hold_note_end(struct hold *hold, struct waiter **claimed)
{
    weir_pool *pool = hold->pool;
    int64_t room = hold_room(hold);
    hold->valve_due = 0;
    if (2 * room >= pool->options.overdraft) {
        hold_claim(hold, claimed);
        return;
    }
    if (room > 0 && !atomic_get(&pool->has_holds_to_wake, RELAXED))
        atomic_set(&pool->has_holds_to_wake, true, SEQ_CST);
    idle_alert_monitor(&pool->scheduler);
}

static void holds_note_end(uintptr_t spawner)
{
    struct hold_bucket *bucket = hold_bucket_of(spawner);
    struct waiter *claimed = NULL;
    if (!atomic_get(&bucket->is_in_use, SEQ_CST))
        return;
    lock_acquire(&bucket->lock);
    for (struct link *link = bucket->holds.first; link; link = link->next) {
        struct hold *hold = CONTAINER_OF(link, struct hold, link);
        if (hold->account->spawner == spawner)
            hold_note_end(hold, &claimed);
    }
    lock_release(&bucket->lock);
    waiters_resume(claimed);
}

/* Returns the spawner's address. */
static uintptr_t parentage_settle(struct parentage child)
{
    if (!(child.word & CHILD_IS_CHARGED))
        return child.word;
    struct account *account = (struct account *)(child.word - CHILD_IS_CHARGED);
    uintptr_t spawner = account->spawner;
    account_release(account);
    return spawner;
}

NOINLINE void overdraft_note_end_slowly(struct parentage child)
{
    holds_note_end(parentage_settle(child));
}

/* A fork of the same spawner may have been held for want of this room. */
void overdraft_refund(struct parentage *child)
{
    if (child->word & CHILD_IS_CHARGED)
        holds_note_end(child->word = parentage_settle(*child));
}

void overdraft_close(struct activity *activity)
{
    struct account *account = activity_account(activity);
    if (UNLIKELY(account))
        account_release(account);
}

int overdraft_park_in(weir_pool *pool, struct waiter *waiter, struct list *list, struct lock *lock,
                      weir_time deadline)
{
    struct hold hold = {
        .pool = pool, .account = activity_account(context_read()->activity), .waiter = waiter};
    struct hold_bucket *bucket = hold_bucket_of(hold.account->spawner);
    struct waiter *claimed = NULL;
    lock_acquire(&bucket->lock);
    list_append(&bucket->holds, &hold.link);
    atomic_set(&bucket->is_in_use, true, SEQ_CST);
    if (hold_room(&hold) > 0)
        hold_claim(&hold, &claimed);
    lock_release(&bucket->lock);
    waiters_resume(claimed);
    (void)atomic_add(&pool->holds, 1, SEQ_CST);
    idle_alert_monitor(&pool->scheduler);

    int outcome = waiter_park_in(waiter, list, lock, deadline);

    (void)atomic_sub(&pool->holds, 1, RELAXED);
    lock_acquire(&bucket->lock);
    list_remove(&bucket->holds, &hold.link);
    atomic_set(&bucket->is_in_use, !list_is_empty(&bucket->holds), RELAXED);
    lock_release(&bucket->lock);
    return outcome;
}

struct hold_review {
    bool wakes_all, has_idle_worker;
    weir_time now, next_due; /* the first is 0 unless the monitor is looking */
};

static void hold_review_valve(struct hold *hold, struct hold_review *review)
{
    ATOMIC(unsigned) *overdrafts = &hold->account->overdrafts;
    if (FAULT_POINT(valve_ceiling, atomic_get(overdrafts, RELAXED) == MOST_OVERDRAFTS))
        return;
    hold->has_seen_idle_worker |= review->has_idle_worker;
    if (hold->valve_due <= review->now) {
        if (hold->valve_due && hold->has_seen_idle_worker)
            FAULT_POINT(open_valve, counter_add(overdrafts, 1));
        hold->valve_due = review->now + FAULT_POINT(valve_period, VALVE_PERIOD);
        hold->has_seen_idle_worker = review->has_idle_worker;
    }
    review->next_due = MINIMUM(review->next_due, hold->valve_due);
}

static void holds_review(weir_pool *pool, struct hold_review *review)
{
    struct waiter *claimed = NULL;
    atomic_set(&pool->has_holds_to_wake, false, SEQ_CST);
    for (size_t index = 0; index < 1 << HOLD_BUCKET_BITS; index++) {
        struct hold_bucket *bucket = &hold_buckets[index];
        if (!atomic_get(&bucket->is_in_use, SEQ_CST))
            continue;
        lock_acquire(&bucket->lock);
        for (struct link *link = bucket->holds.first; link; link = link->next) {
            struct hold *hold = CONTAINER_OF(link, struct hold, link);
            if (hold->pool != pool)
                continue;
            /* Forks of one spawner may be held side by side, and the first opens it for all. */
            if (review->now && hold_room(hold) <= 0)
                hold_review_valve(hold, review);
            if (review->wakes_all || hold_room(hold) > 0)
                hold_claim(hold, &claimed);
        }
        lock_release(&bucket->lock);
    }
    waiters_resume(claimed);
}

void overdrafts_wake(weir_pool *pool, bool wakes_all)
{
    holds_review(pool, &(struct hold_review){.wakes_all = wakes_all});
}

weir_time overdrafts_review(weir_pool *pool)
{
    if (atomic_get(&pool->holds, SEQ_CST) == 0)
        return WEIR_FOREVER;
    unsigned word = idle_word(&pool->scheduler);
    struct hold_review review = {.has_idle_worker = idle_sleeping(word) + idle_searching(word) > 0,
                                 .now = clock_now(),
                                 .next_due = WEIR_FOREVER};
    holds_review(pool, &review);
    return review.next_due;
}

bool overdraft_is_at_ceiling(struct activity *activity)
{
    struct account *account = activity_account(activity);
    return account && atomic_get(&account->overdrafts, RELAXED) == MOST_OVERDRAFTS;
}

void overdrafts_after_fork_in_child(void)
{
    memset(hold_buckets, 0, sizeof hold_buckets);
}
