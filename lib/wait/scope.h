/* scope.h: the tree down which cancellation flows.
 *
 * Running code asks upward, and a count of all cancellations lets it skip the walk while nothing
 * has changed. A scope joins its parent's list of children only once something waits under it, so
 * work that never waits takes no lock. */
#ifndef WAIT_SCOPE_H
#define WAIT_SCOPE_H

#include "base/context.h"
#include "platform/clock.h"
#include "wait/wake.h"

struct scope {
    ATOMIC(uint64_t) clear_at; /* the last cancel_epoch at which no flag above was set */
    weir_time deadline;        /* the earliest, from here to the root */
    ATOMIC(int) verdict;       /* 0, -ECANCELED or -ETIMEDOUT; set once */
    ATOMIC(unsigned) references;
    struct scope *parent;
    weir_token *token;
    bool owns_deadline, holds_parent, under_token;
    ATOMIC(bool) is_watched;  /* linked all the way to the root */
    bool in_parent, in_token; /* under the parent's and the token's lock */
    bool delivered;           /* under this lock, like the two lists */
    ATOMIC(bool) is_retired;  /* its owner has let go, and only descendants keep it */
    bool is_deep;             /* once retired, its parent may change, under deep_scopes_lock */
    bool is_anchored;         /* it has been walked since it was linked; under that lock too */
    ATOMIC(uint16_t) levels_to_prune;
    struct lock lock;
    struct list watches, children;
    struct link parent_link, token_link;
    struct scope *next_to_deliver;
};

extern struct cancel_epoch {
    OWN_CACHE_LINE ATOMIC(uint64_t) count;
    ATOMIC(unsigned) unfinished;  /* cancels whose flag may show, though the count has not moved */
    ATOMIC(unsigned) cancels;     /* the count also moves for other reasons, and this does not */
    ATOMIC(unsigned) undelivered; /* threads that are carrying a flag to the scopes below it */
} cancel_epoch;

/* Both return NULL if memory is short; a timeout of 0 means none, and one below has passed. A
 * created scope may outlive its parent, and ends with scope_retire. An opened one is cheaper, and
 * must end with scope_close while its parent still lives. */
struct scope *scope_create(struct scope *parent, weir_time timeout, weir_token *token);
struct scope *scope_open(struct scope *parent, weir_time timeout, weir_token *token);
void scope_retire(struct scope *scope);
void scope_close(struct scope *scope);
/* Gives up any other reference. The scope may be NULL. */
void scope_release(struct scope *scope);

/* Whoever walks up from a deep scope holds this. It is outside every scope's own lock. */
extern struct lock deep_scopes_lock;
/* For a scope that nobody else can see yet. */
void scope_prune_above(struct scope *start);

void scope_cancel(struct scope *scope);
/* Takes a reference unless the scope is already being freed. */
bool scope_try_retain(struct scope *scope);
/* Wakes every waiter under a scope whose flag, or token's flag, is set. */
void scope_deliver(struct scope *scope);

/* From now on, cancellation wakes the waiter. Check scope_verdict afterwards. */
void scope_watch(struct scope *scope, struct watch *watch, struct waiter *waiter);
void scope_unwatch(struct scope *scope, struct watch *watch);

void scopes_after_fork_in_child(void);
/* For the thread that has forked: frees its scopes of the parent's tasks, and of their locks. */
void scope_adopt_after_fork(const struct context *context);

int scope_examine(struct scope *scope, uint64_t epoch);
int scope_check_deadline(struct scope *scope);

static inline uint64_t cancel_epoch_now(void)
{
    /* Acquire: pairs with cancel_epoch_advance(), so that the flag set before it shows. */
    return atomic_get(&cancel_epoch.count, SEQ_CST);
}

static inline void cancel_epoch_advance(void)
{
    /* Release: pairs with cancel_epoch_now(). */
    (void)atomic_add(&cancel_epoch.count, 1, SEQ_CST);
}

/* Set a flag between these two. */
static inline void cancel_begin(void)
{
    (void)atomic_add(&cancel_epoch.unfinished, 1, SEQ_CST);
}

static inline void cancel_end(void)
{
    cancel_epoch_advance();
    (void)atomic_sub(&cancel_epoch.unfinished, 1, SEQ_CST);
    (void)atomic_add(&cancel_epoch.cancels, 1, SEQ_CST);
    threads_wake_cancel_listeners();
}

static inline void delivery_begin(void)
{
    (void)atomic_add(&cancel_epoch.undelivered, 1, SEQ_CST);
}

static inline void delivery_end(void)
{
    /* Release: pairs with scope_has_all_deliveries(). */
    (void)atomic_sub(&cancel_epoch.undelivered, 1, SEQ_CST);
}

static inline unsigned cancels_so_far(void)
{
    /* Acquire: pairs with cancel_end(), so that the flag set before it shows. */
    return atomic_get(&cancel_epoch.cancels, SEQ_CST);
}

/* Call on seeing a flag, before acting on it, so that it shows in every scope that it reaches. */
static inline void cancel_confirm(void)
{
    if (atomic_get(&cancel_epoch.unfinished, SEQ_CST) > 0)
        cancel_epoch_advance();
}

/* False if no flag above it can have been set. Its own verdict may show before the epoch moves. */
static ALWAYS_INLINE bool scope_may_be_flagged(struct scope *scope)
{
    return atomic_get(&scope->clear_at, RELAXED) != cancel_epoch_now() ||
           atomic_get(&scope->verdict, RELAXED);
}

/* 0, -ETIMEDOUT if its own deadline passed first, or -ECANCELED. The scope may be NULL. */
static ALWAYS_INLINE int scope_verdict(struct scope *scope)
{
    if (!scope)
        return 0;
    if (UNLIKELY(scope_may_be_flagged(scope))) {
        int verdict = scope_examine(scope, cancel_epoch_now());
        if (verdict)
            return verdict;
    }
    return UNLIKELY(scope->deadline != WEIR_FOREVER) ? scope_check_deadline(scope) : 0;
}

static inline weir_time scope_deadline(const struct scope *scope)
{
    return scope ? scope->deadline : WEIR_FOREVER;
}

#endif
