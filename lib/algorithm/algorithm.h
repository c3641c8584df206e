/* algorithm.h: what the algorithms share: how one begins and ends, and room for users' values. */
#ifndef ALGORITHM_ALGORITHM_H
#define ALGORITHM_ALGORITHM_H

#include "loop/attempt.h"

#include <stdlib.h>

/* Calls fn as an attempt in that pool, and returns the attempt's outcome. */
int algorithm_run(struct attempt *attempt, weir_pool *pool, weir_token *token, weir_fn *fn,
                  void *arg);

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
    _Alignas(VALUE_ALIGNMENT) char small[ROOM_BYTES];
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
