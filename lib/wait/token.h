/* token.h: cancellation from outside, even from a signal handler.
 *
 * Cancelling can take no lock. It sets a flag, which running code reads for itself, puts the token
 * on a stack, and wakes each thread that may have a wait under it. They do the delivery.
 *
 * A token's mark is a few bits of a word. A waiting thread shows the marks of all the tokens above
 * it, so one whose word lacks a bit of the mark can be left asleep. */
#ifndef WAIT_TOKEN_H
#define WAIT_TOKEN_H

#include "base/thread.h"
#include "wait/scope.h"

struct weir_token {
    ATOMIC(bool) cancelled;
    uint16_t generation;
    ATOMIC(unsigned) references;
    struct lock lock;
    struct list scopes; /* those that have had a waiter under them */
    weir_token *next_undelivered;
};

extern ATOMIC(weir_token *) undelivered_tokens;

void token_retain(weir_token *token);
void token_release(weir_token *token);
/* Safe in a signal handler. */
void token_cancel(weir_token *token);
/* The marks of the tokens that could cancel it, and perhaps more. */
uint64_t token_marks_above(const struct scope *scope);
void token_attach(struct scope *scope);
/* Also gives up the scope's reference. */
void token_detach(struct scope *scope);
void tokens_deliver_now(void);

/* Whether it was made before a fork. The token may be NULL. */
static inline bool token_is_inherited(const weir_token *token)
{
    return token && token->generation != process_generation;
}

static inline bool token_is_cancelled(weir_token *token)
{
    /* Acquire: pairs with the swap in token_cancel(). */
    return atomic_get(&token->cancelled, SEQ_CST);
}

static inline bool tokens_await_delivery(void)
{
    return UNLIKELY(atomic_get(&undelivered_tokens, SEQ_CST) != NULL);
}

static inline void tokens_deliver(void)
{
    if (tokens_await_delivery())
        tokens_deliver_now();
}

#endif
