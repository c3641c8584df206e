/* attempt.h: one call of a loop, graph, team or algorithm. It runs during a visit to its pool,
 * under a scope of its own, which a failure cancels. */
#ifndef LOOP_ATTEMPT_H
#define LOOP_ATTEMPT_H

#include "pool/entry.h"
#include "task/failure.h"

struct attempt {
    struct scope *scope;
    ATOMIC(int) failure;
    ATOMIC(bool) is_cut_short; /* cancellation has skipped or ended some of its work */
};

/* Begins the visit too. Returns 0 or -ENOMEM. The pool must be resolved. */
static inline int attempt_begin(struct attempt *attempt, struct visit *visit, weir_pool *pool,
                                weir_time timeout, weir_token *token)
{
    int status = visit_begin(visit, pool);
    if (status)
        return status;
    attempt->scope = scope_open(visit->context.scope, timeout, token);
    if (!attempt->scope) {
        visit_end(visit);
        return -ENOMEM;
    }
    visit->context.scope = attempt->scope;
    atomic_set(&attempt->failure, 0, RELAXED);
    atomic_set(&attempt->is_cut_short, false, RELAXED);
    return 0;
}

static inline void attempt_end(struct attempt *attempt, struct visit *visit)
{
    scope_close(attempt->scope);
    visit_end(visit);
}

/* Records a status that is not 0. */
static COLD void attempt_fail(struct attempt *attempt, int status, bool keeps_going)
{
    if (status_is_cancellation(status, attempt->scope))
        atomic_set(&attempt->is_cut_short, true, RELAXED);
    else
        (void)failure_record(&attempt->failure, status, keeps_going ? NULL : attempt->scope);
}

/* Records a callback's status, and returns it. */
static inline int attempt_note(struct attempt *attempt, int status)
{
    if (UNLIKELY(status))
        attempt_fail(attempt, status, false);
    return status;
}

/* Call before each piece of work, and skip it unless this returns 0. */
static inline int attempt_check(struct attempt *attempt)
{
    return attempt_note(attempt, scope_verdict(attempt->scope) ? -ECANCELED : 0);
}

/* The first failure, else the cancellation that cut it short, else 0. Ask only once all the work
 * that was begun has been joined. */
static inline int attempt_outcome(struct attempt *attempt)
{
    int failure = atomic_get(&attempt->failure, RELAXED);
    return !failure && atomic_get(&attempt->is_cut_short, RELAXED) ? scope_verdict(attempt->scope)
                                                                   : failure;
}

#endif
