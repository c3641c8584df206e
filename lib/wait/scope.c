/* scope.c: making scopes, asking them, and waking what waits under them. */
#include "wait/scope.h"

#include "base/block.h"
#include "wait/token.h"

_Static_assert(sizeof(struct scope) <= BLOCK_SIZE, "a scope is one block");

/* From 1, so that a clear_at of 0 makes the next asker walk. */
struct cancel_epoch cancel_epoch = {.count = 1};

static void scope_retain(struct scope *scope)
{
    (void)atomic_add(&scope->references, 1, RELAXED);
}

struct scope *scope_open(struct scope *parent, weir_time timeout, weir_token *token)
{
    struct scope *scope = block_allocate();
    if (!scope)
        return NULL;
    weir_time inherited = scope_deadline(parent);
    weir_time own = timeout ? deadline_after(timeout) : WEIR_FOREVER;
    bool is_under_token = token || (parent && parent->under_token);
    /* What is known of the parent spares the first asker a walk. */
    uint64_t clear_at = parent ? atomic_get(&parent->clear_at, RELAXED) : cancel_epoch_now();
    atomic_set(&scope->clear_at, is_under_token ? 0 : clear_at, RELAXED);
    scope->deadline = MINIMUM(own, inherited);
    atomic_set(&scope->verdict, 0, RELAXED);
    atomic_set(&scope->references, 1, RELAXED);
    scope->parent = parent;
    scope->token = token;
    scope->owns_deadline = own < inherited;
    scope->under_token = is_under_token;
    scope->holds_parent = scope->in_parent = scope->in_token = scope->delivered = false;
    scope->is_anchored = false;
    atomic_set(&scope->is_watched, false, RELAXED);
    atomic_set(&scope->lock.state, LOCK_FREE, RELAXED);
    scope->watches = scope->children = (struct list){0};
    if (token)
        token_retain(token);
    atomic_set(&scope->is_retired, false, RELAXED);
    scope->is_deep = parent && parent->is_deep;
    int levels = parent ? atomic_get(&parent->levels_to_prune, RELAXED) - 1 : SHALLOW_LEVELS;
    atomic_set(&scope->levels_to_prune, (uint16_t)levels, RELAXED);
    if (UNLIKELY(levels == 0))
        scope_prune_above(scope);
    return scope;
}

static void scope_hold_parent(struct scope *scope)
{
    if (scope->parent) {
        scope_retain(scope->parent);
        scope->holds_parent = true;
    }
}

struct scope *scope_create(struct scope *parent, weir_time timeout, weir_token *token)
{
    struct scope *scope = scope_open(parent, timeout, token);
    if (scope)
        scope_hold_parent(scope);
    return scope;
}

static void scope_free(struct scope *scope)
{
    if (scope->in_parent) {
        lock_acquire(&scope->parent->lock);
        list_remove(&scope->parent->children, &scope->parent_link);
        lock_release(&scope->parent->lock);
    }
    if (scope->token)
        token_detach(scope);
    block_free(scope);
}

/* True if the caller holds the only reference, and no list leads a canceller here. */
static bool scope_is_private(struct scope *scope)
{
    /* Acquire: pairs with the release of each other reference in scope_release(). */
    return atomic_get(&scope->references, ACQUIRE) == 1 && !atomic_get(&scope->is_watched, RELAXED);
}

void scope_release(struct scope *scope)
{
    /* Release and acquire: the last holder sees all that the others did. */
    while (scope && (scope_is_private(scope) || atomic_sub(&scope->references, 1, ACQ_REL) == 1)) {
        struct scope *parent = scope->holds_parent ? scope->parent : NULL;
        scope_free(scope);
        scope = parent;
    }
}

void scope_retire(struct scope *scope)
{
    /* Release: pairs with scope_is_retired(), which may then read its verdict and its parent. */
    atomic_set(&scope->is_retired, true, RELEASE);
    scope_release(scope);
}

void scope_close(struct scope *scope)
{
    if (!scope_is_private(scope))
        scope_hold_parent(scope);
    scope_retire(scope);
}

bool scope_try_retain(struct scope *scope)
{
    unsigned references = atomic_get(&scope->references, RELAXED);
    while (references > 0 && !atomic_cas(&scope->references, &references, references + 1, RELAXED))
        continue;
    return references > 0;
}

/* The first verdict stands. */
static int scope_settle(struct scope *scope, int verdict)
{
    int earlier = 0;
    /* Release: pairs with scope_is_flagged(), so what came before a cancel shows after it. */
    return atomic_cas(&scope->verdict, &earlier, verdict, SEQ_CST) ? verdict : earlier;
}

static bool scope_is_flagged(struct scope *scope)
{
    /* Acquire: pairs with scope_settle(). */
    return atomic_get(&scope->verdict, SEQ_CST) ||
           (scope->token && token_is_cancelled(scope->token));
}

NOINLINE int scope_check_deadline(struct scope *scope)
{
    if (!deadline_has_passed(scope->deadline))
        return 0;
    return scope_settle(scope, scope->owns_deadline ? -ETIMEDOUT : -ECANCELED);
}

static int scope_condemn(struct scope *scope)
{
    /* Acquire: pairs with scope_settle(). */
    int verdict = atomic_get(&scope->verdict, ACQUIRE);
    if (!verdict)
        verdict = scope_check_deadline(scope);
    return verdict ? verdict : scope_settle(scope, -ECANCELED);
}

static bool scope_needs_linking(struct scope *scope)
{
    /* Acquire: pairs with the release in scope_link_to_root(). */
    return scope && !atomic_get(&scope->is_watched, ACQUIRE);
}

static void scope_link_to_root(struct scope *start)
{
    struct scope *end = start;
    for (; scope_needs_linking(end); end = end->parent) {
        if (end->token)
            token_attach(end);
        if (!end->parent)
            continue;
        lock_acquire(&end->parent->lock);
        if (!end->in_parent)
            list_append(&end->parent->children, &end->parent_link);
        end->in_parent = true;
        lock_release(&end->parent->lock);
    }
    /* Only now may another waiter rely on the links. Release: pairs with scope_needs_linking(). */
    for (struct scope *scope = start; scope != end; scope = scope->parent)
        atomic_set(&scope->is_watched, true, RELEASE);
}

/* `anchors`: the scope is linked, and every cancellation so far has been delivered. */
static ALWAYS_INLINE int scope_walk_up(struct scope *scope, uint64_t epoch, bool anchors)
{
    struct scope *top = scope;
    while (top && !scope_is_flagged(top) && atomic_get(&top->clear_at, RELAXED) != epoch &&
           !(anchors && top->is_anchored))
        top = top->parent;
    bool cancelled = top && scope_is_flagged(top);
    if (cancelled)
        FAULT_POINT(confirm_cancel, cancel_confirm());
    else if (anchors && top)
        atomic_set(&top->clear_at, epoch, RELAXED);
    /* Record the answer along the whole path, so that deep trees walk it once. */
    for (struct scope *below = scope; below != top; below = below->parent) {
        if (cancelled)
            (void)scope_condemn(below);
        else
            atomic_set(&below->clear_at, epoch, RELAXED);
        if (anchors)
            below->is_anchored = true;
    }
    return cancelled ? scope_condemn(scope) : 0;
}

/* A token's delivery passes from its canceller to the list, and from there to a deliverer. */
static bool scope_has_all_deliveries(const struct scope *scope)
{
    return atomic_get(&cancel_epoch.undelivered, SEQ_CST) == 0 &&
           (!scope->under_token ||
            (!tokens_await_delivery() && atomic_get(&cancel_epoch.undelivered, SEQ_CST) == 0));
}

/* Each cancellation, anywhere, would send a deep scope all the way to the root again. So it links
 * itself, as for a wait, and later walks stop where a cancellation would have been delivered. */
static int scope_examine_deep(struct scope *scope)
{
    lock_acquire(&deep_scopes_lock);
    FAULT_POINT(link_anchor, scope_link_to_root(scope));
    /* Any cancellation that has missed the links has moved this. */
    uint64_t epoch = cancel_epoch_now();
    int verdict =
        scope_walk_up(scope, epoch, FAULT_POINT(all_delivered, scope_has_all_deliveries(scope)));
    lock_release(&deep_scopes_lock);
    return verdict;
}

NOINLINE int scope_examine(struct scope *scope, uint64_t epoch)
{
    /* A scope in use keeps its parent, so a walk that ends there needs no lock. */
    if (LIKELY(!scope->is_deep))
        return scope_walk_up(scope, epoch, false);
    if (atomic_get(&scope->parent->clear_at, RELAXED) == epoch && !scope_is_flagged(scope) &&
        !scope_is_flagged(scope->parent)) {
        atomic_set(&scope->clear_at, epoch, RELAXED);
        return 0;
    }
    return scope_examine_deep(scope);
}

/* Wakes one scope's waiters, and adds its children to those still to visit. */
static void scope_deliver_one(struct scope *scope, struct scope **to_visit)
{
    struct waiter *claimed = NULL;
    (void)scope_condemn(scope);
    lock_acquire(&scope->lock);
    if (!scope->delivered) {
        scope->delivered = true;
        waiters_claim_all(&scope->watches, -ECANCELED, &claimed);
        for (struct link *link = scope->children.last; link; link = link->previous) {
            struct scope *child = CONTAINER_OF(link, struct scope, parent_link);
            if (scope_try_retain(child)) {
                child->next_to_deliver = *to_visit;
                *to_visit = child;
            }
        }
    }
    lock_release(&scope->lock);
    waiters_resume(claimed);
}

NOINLINE void scope_deliver(struct scope *scope)
{
    struct scope *to_visit = NULL;
    scope_deliver_one(scope, &to_visit);
    while (to_visit) {
        struct scope *child = to_visit;
        to_visit = child->next_to_deliver;
        scope_deliver_one(child, &to_visit);
        scope_release(child);
    }
}

void scope_cancel(struct scope *scope)
{
    /* The owner may end the scope as soon as the flag shows. */
    scope_retain(scope);
    delivery_begin();
    cancel_begin();
    (void)scope_condemn(scope);
    cancel_end();
    scope_deliver(scope);
    delivery_end();
    scope_release(scope);
}

void scope_watch(struct scope *scope, struct watch *watch, struct waiter *waiter)
{
    lock_acquire_lightly(&scope->lock);
    watch_join(&scope->watches, watch, waiter);
    lock_release_lightly(&scope->lock);
    bool locks = UNLIKELY(scope->is_deep) && scope_needs_linking(scope);
    if (locks)
        lock_acquire(&deep_scopes_lock);
    scope_link_to_root(scope);
    if (locks)
        lock_release(&deep_scopes_lock);
}

void scope_unwatch(struct scope *scope, struct watch *watch)
{
    lock_acquire_lightly(&scope->lock);
    watch_leave(&scope->watches, watch);
    lock_release_lightly(&scope->lock);
}

COLD void scopes_after_fork_in_child(void)
{
    atomic_set(&deep_scopes_lock.state, LOCK_FREE, RELAXED);
    atomic_set(&cancel_epoch.unfinished, 0, RELAXED);
    atomic_set(&cancel_epoch.undelivered, 0, RELAXED);
}

COLD void scope_adopt_after_fork(const struct context *context)
{
    /* A child that was forked inside weir's work may not go on. */
    struct scope *scope = context->activity ? NULL : context->scope;
    for (; scope; scope = scope->parent) {
        atomic_set(&scope->lock.state, LOCK_FREE, RELAXED);
        atomic_set(&scope->is_watched, false, RELAXED);
        scope->in_parent = scope->is_anchored = false;
        scope->watches = scope->children = (struct list){0};
    }
}
