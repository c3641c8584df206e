/* attempt.c: how an algorithm begins and ends. */
#include "algorithm/attempt.h"

#include "pool/entry.h"
#include "wait/token.h"

COLD void attempt_fail(struct attempt *attempt, int status)
{
    /* Relaxed: attempt_outcome() reads both only after every join. */
    if (status == -ECANCELED && scope_verdict(attempt->scope)) {
        atomic_set(&attempt->is_cut_short, true, RELAXED);
        return;
    }
    int none = 0;
    if (atomic_cas(&attempt->failure, &none, status, RELAXED))
        scope_cancel(attempt->scope);
}

int attempt_outcome(struct attempt *attempt)
{
    int failure = atomic_get(&attempt->failure, RELAXED);
    return !failure && atomic_get(&attempt->is_cut_short, RELAXED) ? -ECANCELED : failure;
}

int attempt_run(struct attempt *attempt, weir_pool *pool, weir_token *token, weir_fn *fn, void *arg)
{
    struct visit visit;
    int status = token_is_inherited(token) ? -ESTALE : pool_resolve(&pool);
    if (status || (status = visit_begin(&visit, pool)))
        return status;
    attempt->pool = pool;
    attempt->scope = scope_open(visit.context.scope, 0, token);
    atomic_set(&attempt->failure, 0, RELAXED);
    atomic_set(&attempt->is_cut_short, false, RELAXED);
    if (attempt->scope) {
        visit.context.scope = attempt->scope;
        status = fn(arg);
        FORBID_UNWINDING();
        (void)attempt_note(attempt, status);
        status = attempt_outcome(attempt);
        scope_close(attempt->scope);
    } else {
        status = -ENOMEM;
    }
    visit_end(&visit);
    return status;
}
