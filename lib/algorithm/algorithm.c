/* algorithm.c: how an algorithm begins and ends. */
#include "algorithm/algorithm.h"

#include "wait/token.h"

int algorithm_run(struct attempt *attempt, weir_pool *pool, weir_token *token, weir_fn *fn,
                  void *arg)
{
    struct visit visit;
    int status = token_is_inherited(token) ? -ESTALE : pool_resolve(&pool);
    if (status || (status = attempt_begin(attempt, &visit, pool, 0, token)))
        return status;
    status = fn(arg);
    FORBID_UNWINDING();
    (void)attempt_note(attempt, status);
    status = attempt_outcome(attempt);
    attempt_end(attempt, &visit);
    return status;
}

void weir_cancel_algorithm_(void)
{
    scope_cancel(context_current()->scope);
}
