/* overdraft.c: accounts, and the spawners that are held. See overdraft.h. */
#include "pool/overdraft.h"

/* One held spawn. */
struct throttle {
    struct link link;
    weir_pool *pool;
    struct account *account;
    struct waiter *waiter;
    /* The second that is being counted, or 0 until the monitor has begun the next. */
    weir_time valve_due;
    bool has_seen_idle_worker;
};

struct throttle_bucket throttle_buckets[1 << THROTTLE_BUCKET_BITS];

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

static int64_t throttle_room(const struct throttle *throttle)
{
    return account_room(throttle->account, atomic_get(&throttle->account->references, SEQ_CST),
                        throttle->pool);
}

static void throttle_claim(struct throttle *throttle, struct waiter **claimed)
{
    if (waiter_claim(throttle->waiter, -EAGAIN))
        waiter_chain(claimed, throttle->waiter);
}

/* Waking a spawner for each child costs more than a short child does. So it waits for half an
 * overdraft, or until a worker idles or the monitor looks. */
static void throttle_note_end(struct throttle *throttle, struct waiter **claimed)
{
    weir_pool *pool = throttle->pool;
    int64_t room = throttle_room(throttle);
    throttle->valve_due = 0;
    if (2 * room >= pool->options.overdraft) {
        throttle_claim(throttle, claimed);
        return;
    }
    if (room > 0 && !atomic_get(&pool->has_throttles_to_wake, RELAXED))
        atomic_set(&pool->has_throttles_to_wake, true, SEQ_CST);
    idle_alert_monitor(&pool->scheduler);
}

static void throttles_note_end(uintptr_t spawner)
{
    struct throttle_bucket *bucket = throttle_bucket_of(spawner);
    struct waiter *claimed = NULL;
    if (!atomic_get(&bucket->is_in_use, SEQ_CST))
        return;
    lock_acquire(&bucket->lock);
    for (struct link *link = bucket->throttles.first; link; link = link->next) {
        struct throttle *throttle = CONTAINER_OF(link, struct throttle, link);
        if (throttle->account->spawner == spawner)
            throttle_note_end(throttle, &claimed);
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
    throttles_note_end(parentage_settle(child));
}

/* A fork of the same spawner may have been held for want of this room. */
void overdraft_refund(struct parentage *child)
{
    if (child->word & CHILD_IS_CHARGED)
        throttles_note_end(child->word = parentage_settle(*child));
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
    struct throttle throttle = {
        .pool = pool, .account = activity_account(context_read()->activity), .waiter = waiter};
    struct throttle_bucket *bucket = throttle_bucket_of(throttle.account->spawner);
    struct waiter *claimed = NULL;
    lock_acquire(&bucket->lock);
    list_append(&bucket->throttles, &throttle.link);
    atomic_set(&bucket->is_in_use, true, SEQ_CST);
    if (throttle_room(&throttle) > 0)
        throttle_claim(&throttle, &claimed);
    lock_release(&bucket->lock);
    waiters_resume(claimed);
    (void)atomic_add(&pool->throttles, 1, SEQ_CST);
    idle_alert_monitor(&pool->scheduler);

    int outcome = waiter_park_in(waiter, list, lock, deadline);

    (void)atomic_sub(&pool->throttles, 1, RELAXED);
    lock_acquire(&bucket->lock);
    list_remove(&bucket->throttles, &throttle.link);
    atomic_set(&bucket->is_in_use, !list_is_empty(&bucket->throttles), RELAXED);
    lock_release(&bucket->lock);
    return outcome;
}

struct throttle_review {
    bool wakes_all, has_idle_worker;
    weir_time now, next_due; /* the first is 0 unless the monitor is looking */
};

static void throttle_review_valve(struct throttle *throttle, struct throttle_review *review)
{
    ATOMIC(unsigned) *overdrafts = &throttle->account->overdrafts;
    if (FAULT_POINT(valve_ceiling, atomic_get(overdrafts, RELAXED) == MOST_OVERDRAFTS))
        return;
    throttle->has_seen_idle_worker |= review->has_idle_worker;
    if (throttle->valve_due <= review->now) {
        if (throttle->valve_due && throttle->has_seen_idle_worker)
            FAULT_POINT(open_valve, counter_add(overdrafts, 1));
        throttle->valve_due = review->now + FAULT_POINT(valve_period, VALVE_PERIOD);
        throttle->has_seen_idle_worker = review->has_idle_worker;
    }
    review->next_due = MINIMUM(review->next_due, throttle->valve_due);
}

static void throttles_review(weir_pool *pool, struct throttle_review *review)
{
    struct waiter *claimed = NULL;
    atomic_set(&pool->has_throttles_to_wake, false, SEQ_CST);
    for (size_t index = 0; index < 1 << THROTTLE_BUCKET_BITS; index++) {
        struct throttle_bucket *bucket = &throttle_buckets[index];
        if (!atomic_get(&bucket->is_in_use, SEQ_CST))
            continue;
        lock_acquire(&bucket->lock);
        for (struct link *link = bucket->throttles.first; link; link = link->next) {
            struct throttle *throttle = CONTAINER_OF(link, struct throttle, link);
            if (throttle->pool != pool)
                continue;
            /* Forks of one spawner may be held side by side, and the first opens it for all. */
            if (review->now && throttle_room(throttle) <= 0)
                throttle_review_valve(throttle, review);
            if (review->wakes_all || throttle_room(throttle) > 0)
                throttle_claim(throttle, &claimed);
        }
        lock_release(&bucket->lock);
    }
    waiters_resume(claimed);
}

void overdrafts_wake(weir_pool *pool, bool wakes_all)
{
    throttles_review(pool, &(struct throttle_review){.wakes_all = wakes_all});
}

weir_time overdrafts_review(weir_pool *pool)
{
    if (atomic_get(&pool->throttles, SEQ_CST) == 0)
        return WEIR_FOREVER;
    unsigned word = idle_word(&pool->scheduler);
    struct throttle_review review = {.has_idle_worker =
                                         idle_sleeping(word) + idle_searching(word) > 0,
                                     .now = clock_now(),
                                     .next_due = WEIR_FOREVER};
    throttles_review(pool, &review);
    return review.next_due;
}

bool overdraft_is_at_ceiling(struct activity *activity)
{
    struct account *account = activity_account(activity);
    return account && atomic_get(&account->overdrafts, RELAXED) == MOST_OVERDRAFTS;
}

void overdrafts_after_fork_in_child(void)
{
    memset(throttle_buckets, 0, sizeof throttle_buckets);
}
