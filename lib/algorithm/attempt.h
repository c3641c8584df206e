/* attempt.h: one call of an algorithm whose callbacks can fail. It runs in a pool, under a scope of
 * its own, which the first failure cancels. */
#ifndef ALGORITHM_ATTEMPT_H
#define ALGORITHM_ATTEMPT_H

#include "wait/scope.h"

#include <stdlib.h>

struct attempt {
    weir_pool *pool;
    struct scope *scope;
    ATOMIC(int) failure;
    ATOMIC(bool) is_cut_short;
};

/* Calls fn, and returns the first failure, else -ECANCELED if that cut any work short, else 0. */
int attempt_run(struct attempt *attempt, weir_pool *pool, weir_token *token, weir_fn *fn,
                void *arg);
void attempt_fail(struct attempt *attempt, int status);
/* What attempt_run would return. Ask only once all the work that was begun has been joined. */
int attempt_outcome(struct attempt *attempt);

/* Records a callback's status, and returns it. */
static inline int attempt_note(struct attempt *attempt, int status)
{
    if (UNLIKELY(status))
        attempt_fail(attempt, status);
    return status;
}

/* Call before each piece of work, and skip it unless this returns 0. */
static inline int attempt_check(struct attempt *attempt)
{
    return attempt_note(attempt, scope_verdict(attempt->scope) ? -ECANCELED : 0);
}

/* The strictest alignment that users' types may have. */
enum { VALUE_ALIGNMENT = 128 };

/* Room for users' values, or NULL. Release it with free(). */
static inline void *allocate_values(size_t count, size_t size)
{
    void *memory = NULL;
    bool fits = size <= PTRDIFF_MAX / count;
    return fits && posix_memalign(&memory, VALUE_ALIGNMENT, count * size) == 0 ? memory : NULL;
}

/* The same, but a little of it is on the stack. */
struct room {
    _Alignas(VALUE_ALIGNMENT) char small[2048];
};

static inline void *room_open(struct room *room, size_t count, size_t size)
{
    size_t bytes;
    bool is_small = !__builtin_mul_overflow(count, size, &bytes) && bytes <= sizeof room->small;
    return is_small ? room->small : allocate_values(count, size);
}

static inline void room_close(struct room *room, void *values)
{
    if (values != room->small)
        free(values);
}

#endif
