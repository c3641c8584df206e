/* cancel.c: asking about cancellation, changing its reach, and tokens. */
#include "forkjoin/fork.h"
#include "pool/pool.h"
#include "wait/token.h"
#include "wait/waiter.h"

#include <stdlib.h>

bool weir_cancelled(void)
{
    return caller_is_cancelled();
}

static int call_in_scope(struct scope *scope, weir_fn *fn, void *arg)
{
    struct context context;
    context_inherit(&context, context_read());
    context.scope = scope;
    return context_call(&context, fn, arg);
}

int weir_shield(weir_fn *fn, void *arg)
{
    uint16_t generation = process_generation;
    int status = fn ? call_in_scope(NULL, fn, arg) : -EINVAL;
    /* The fork's handler could not see the scopes out here. */
    if (UNLIKELY(generation != process_generation))
        scope_adopt_after_fork(context_read());
    return status;
}

int weir_within(weir_time timeout, weir_fn *fn, void *arg)
{
    if (!fn)
        return -EINVAL;
    struct scope *scope = scope_open(context_read()->scope, timeout > 0 ? timeout : -1, NULL);
    if (!scope)
        return -ENOMEM;
    int status = call_in_scope(scope, fn, arg);
    if (status == -ECANCELED && scope_verdict(scope) == -ETIMEDOUT)
        status = -ETIMEDOUT;
    scope_close(scope);
    return status;
}

int weir_token_create(weir_token **token)
{
    if (!token)
        return -EINVAL;
    int status = process_prepare();
    *token = status ? NULL : malloc(sizeof **token);
    if (!*token)
        return status ? status : -ENOMEM;
    **token = (weir_token){.generation = process_generation, .references = 1};
    return 0;
}

void weir_token_cancel(weir_token *token)
{
    if (token && !token_is_inherited(token))
        token_cancel(token);
}

bool weir_token_is_cancelled(weir_token *token)
{
    return token && token_is_cancelled(token);
}

void weir_token_destroy(weir_token *token)
{
    if (!token || token_is_inherited(token))
        return;
    /* If nothing was waiting, nothing has yet taken it off the stack. */
    tokens_deliver();
    token_release(token);
}
