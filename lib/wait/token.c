/* token.c: carries a token's cancellation to the scopes that use it. */
#include "wait/token.h"

#include "base/thread.h"

#include <stdlib.h>

ATOMIC(weir_token *) undelivered_tokens;

void token_retain(weir_token *token)
{
    (void)atomic_add(&token->references, 1, RELAXED);
}

void token_release(weir_token *token)
{
    /* Release and acquire: the last holder sees all that the others did. */
    if (atomic_sub(&token->references, 1, ACQ_REL) == 1)
        free(token);
}

static uint64_t token_mark(const weir_token *token)
{
    uint64_t hash = (uintptr_t)token * UINT64_C(0x9E3779B97F4A7C15), one = 1;
    return one << (hash >> 58) | one << (hash >> 52) % 64 | one << (hash >> 46) % 64;
}

uint64_t token_marks_above(const struct scope *scope)
{
    uint64_t marks = 0;
    for (; scope && scope->under_token; scope = scope->parent) {
        if (scope->is_deep)
            return UINT64_MAX; /* that walk would need a lock */
        marks |= scope->token ? token_mark(scope->token) : 0;
    }
    return marks;
}

void token_cancel(weir_token *token)
{
    if (token_is_cancelled(token)) {
        cancel_confirm();
        return;
    }
    /* The stack's reference comes first, since the owner may destroy a token once it shows. */
    token_retain(token);
    delivery_begin();
    cancel_begin();
    /* Release: pairs with token_is_cancelled(). */
    bool was_cancelled = atomic_swap(&token->cancelled, true, SEQ_CST);
    cancel_end();
    if (was_cancelled) {
        /* Never the last reference: of two racing cancels, each caller keeps the token alive. */
        (void)FAULT_POINT(drop_token, atomic_sub(&token->references, 1, RELEASE));
        delivery_end();
        return;
    }
    uint64_t mark = token_mark(token);
    token->next_undelivered = atomic_get(&undelivered_tokens, RELAXED);
    /* Release: pairs with the swap in tokens_deliver_now(). */
    while (!atomic_cas(&undelivered_tokens, &token->next_undelivered, token, SEQ_CST))
        continue;
    delivery_end();
    /* A waiter shows its marks and then reads the epoch; this did the reverse. */
    threads_wake_token_listeners(mark);
}

void token_attach(struct scope *scope)
{
    lock_acquire(&scope->token->lock);
    if (!scope->in_token)
        list_append(&scope->token->scopes, &scope->token_link);
    scope->in_token = true;
    lock_release(&scope->token->lock);
}

void token_detach(struct scope *scope)
{
    if (atomic_get(&scope->is_watched, RELAXED)) {
        lock_acquire(&scope->token->lock);
        if (scope->in_token)
            list_remove(&scope->token->scopes, &scope->token_link);
        lock_release(&scope->token->lock);
    }
    token_release(scope->token);
}

/* Returns one of the token's scopes, with a reference, or NULL when none is left. */
static struct scope *token_take_scope(weir_token *token)
{
    struct scope *scope = NULL;
    lock_acquire(&token->lock);
    while (!scope && !list_is_empty(&token->scopes)) {
        scope = CONTAINER_OF(list_take(&token->scopes), struct scope, token_link);
        scope->in_token = false;
        if (!scope_try_retain(scope))
            scope = NULL;
    }
    lock_release(&token->lock);
    return scope;
}

COLD void tokens_deliver_now(void)
{
    delivery_begin();
    /* Acquire: pairs with the push in token_cancel(). */
    weir_token *next = atomic_swap(&undelivered_tokens, NULL, SEQ_CST);
    for (weir_token *token = next; token; token = next) {
        next = token->next_undelivered;
        for (struct scope *scope; (scope = token_take_scope(token));) {
            scope_deliver(scope);
            scope_release(scope);
        }
        token_release(token);
    }
    delivery_end();
}
