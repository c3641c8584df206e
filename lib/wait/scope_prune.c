/* scope_prune.c: keeps a relay of tasks, each spawned by the last, from holding every ancestor.
 * A retired scope with no token can never be cancelled but through its parent, so in a run of
 * them, all but the lowest can go. */
#include "wait/scope.h"

struct lock deep_scopes_lock;

static bool scope_is_retired(struct scope *scope)
{
    /* Acquire: pairs with scope_retire(). */
    return atomic_get(&scope->is_retired, ACQUIRE);
}

/* Moves a linked scope to its grandparent's list. False if a cancellation is on its way down. */
static bool scope_move_link(struct scope *scope, struct scope *parent, struct scope *above)
{
    if (above)
        lock_acquire(&above->lock);
    lock_acquire(&parent->lock);
    bool moves = !parent->delivered && !(above && above->delivered);
    if (moves) {
        list_remove(&parent->children, &scope->parent_link);
        if (above)
            list_append(&above->children, &scope->parent_link);
        scope->in_parent = above != NULL;
    }
    lock_release(&parent->lock);
    if (above)
        lock_release(&above->lock);
    return moves;
}

static bool scope_skip_parent(struct scope *scope)
{
    struct scope *parent = scope->parent;
    if (!parent || !scope_is_retired(scope) || !scope_is_retired(parent) || parent->token ||
        atomic_get(&parent->verdict, RELAXED))
        return false;
    struct scope *above = parent->parent;
    if (scope->in_parent && !scope_move_link(scope, parent, above))
        return false;
    if (above)
        (void)scope_try_retain(above); /* cannot fail: the parent holds it */
    scope->parent = above;
    scope_release(parent);
    return true;
}

COLD void scope_prune_above(struct scope *start)
{
    start->is_deep = true;
    atomic_set(&start->levels_to_prune, SHALLOW_LEVELS, RELAXED);
    if (!start->parent->is_deep)
        return;
    unsigned kept = 0;
    lock_acquire(&deep_scopes_lock);
    for (struct scope *scope = start->parent; scope && scope->is_deep; scope = scope->parent) {
        while (scope_skip_parent(scope))
            continue;
        kept++;
    }
    lock_release(&deep_scopes_lock);
    /* As many again before the next walk, so that a tree that is really deep pays little. */
    uint16_t levels = (uint16_t)MINIMUM(kept + SHALLOW_LEVELS, (unsigned)UINT16_MAX);
    atomic_set(&start->levels_to_prune, levels, RELAXED);
    atomic_set(&start->parent->levels_to_prune, levels, RELAXED); /* spares its other children */
}
