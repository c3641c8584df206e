/* overdraft.h: how far a spawner inside weir's work may go above a capacity or a backlog.
 *
 * A spawner is an activity. It has an account of its unfinished children that were let in above a
 * bound, and may have the pool's `overdraft` of them. So a tree or a worklist, whose spawners have
 * few children each, is never throttled, and a producer is: until one of those children has ended,
 * or there is room.
 *
 * Its children may all be waiting for a later one. So there is a valve. After each second in which
 * none of a held spawner's children has ended, though a worker was idle, the monitor gives it one
 * more overdraft, up to MOST_OVERDRAFTS.
 *
 * No wake is lost. A spawner lists its throttle, and then reads its account. A child that ends
 * lowers the account, and then looks for throttles. They are listed by the spawner's address, which
 * is all that a child knows of it. */
#ifndef POOL_OVERDRAFT_H
#define POOL_OVERDRAFT_H

#include "pool/pool.h"

enum { CHILD_IS_CHARGED = 1 };

/* What a task knows of its spawner: the address of the activity, which may have ended, or with
 * CHILD_IS_CHARGED, that of the account. */
struct parentage {
    uintptr_t word;
};

struct account {
    ATOMIC(size_t) references; /* one for the spawner, and one for each child */
    ATOMIC(unsigned) overdrafts;
    uintptr_t spawner;
};

extern struct throttle_bucket {
    ATOMIC(bool) is_in_use;
    struct lock lock;
    struct list throttles;
} throttle_buckets[1 << THROTTLE_BUCKET_BITS];

static inline struct throttle_bucket *throttle_bucket_of(uintptr_t spawner)
{
    return &throttle_buckets[spawner * UINT64_C(0x9E3779B97F4A7C15) >> (64 - THROTTLE_BUCKET_BITS)];
}

/* Charges a child to the calling code, unless it has been. Returns 0, -EAGAIN if the overdraft is
 * used up, or -ENOMEM. */
int overdraft_charge(const weir_pool *pool, struct parentage *child);
/* Undoes that, if it was done. */
void overdraft_refund(struct parentage *child);
void overdraft_note_end_slowly(struct parentage child);

static inline void overdraft_note_end(struct parentage child)
{
    if (UNLIKELY((child.word & CHILD_IS_CHARGED) ||
                 atomic_get(&throttle_bucket_of(child.word)->is_in_use, RELAXED)))
        overdraft_note_end_slowly(child);
}

/* For an activity that has ended. */
void overdraft_close(struct activity *activity);

/* Like waiter_park_in, for code whose overdraft is used up. -EAGAIN if it should try again. */
int overdraft_park_in(weir_pool *pool, struct waiter *waiter, struct list *list, struct lock *lock,
                      weir_time deadline);
/* Wakes the pool's held spawners that can go on, or all of them. */
void overdrafts_wake(weir_pool *pool, bool wakes_all);
/* For the monitor: opens the valves that are due, and returns when the next one is. */
weir_time overdrafts_review(weir_pool *pool);
/* Whether a held activity's valve will open no further. The activity must be alive. */
bool overdraft_is_at_ceiling(struct activity *activity);
void overdrafts_after_fork_in_child(void);

#endif
