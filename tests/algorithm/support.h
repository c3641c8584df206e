/* support.h: what the algorithms' tests share. */
#ifndef TESTS_ALGORITHM_SUPPORT_H
#define TESTS_ALGORITHM_SUPPORT_H

#include "fixtures.h"

#include <stdlib.h>
#include <string.h>

/* SplitMix64's output function: a well-mixed value for any input. */
static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

static inline uint64_t random_next(uint64_t *seed)
{
    return scramble(*seed += 0x9e3779b97f4a7c15U);
}

/* Below 2^bits, with small values as likely as large ones. */
static inline int64_t random_magnitude(uint64_t *seed, int bits)
{
    uint64_t bound = UINT64_C(1) << (1 + random_next(seed) % bits);
    return (int64_t)(random_next(seed) % bound);
}

static inline void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    CHECK(memory);
    return memory;
}

/* Runs fn on this thread, with a new pool as the one that NULL means. */
static inline int run_on_new_pool(int workers, weir_fn *fn, void *arg)
{
    weir_pool *pool = make_pool(workers);
    int status = weir_run(pool, fn, arg);
    destroy_pool(pool);
    return status;
}

/* Runs fn as the only member of *group, which fn's callbacks may cancel. Returns fn's status. */
struct cancellable {
    weir_fn *fn;
    void *arg;
    int status;
};

static inline int cancellable_main(void *arg)
{
    struct cancellable *call = arg;
    call->status = call->fn(call->arg);
    return 0;
}

static inline int run_cancellable(weir_pool *pool, weir_group **group, weir_fn *fn, void *arg)
{
    struct cancellable call = {fn, arg, OTHER_FAILURE};

    *group = make_group((weir_group_options){.pool = pool});
    CHECK_EQ(weir_group_spawn(*group, cancellable_main, &call), 0);
    int status = weir_group_wait(*group);
    CHECK(status == 0 || status == -ECANCELED);
    CHECK_EQ(weir_group_destroy(*group), status);
    return call.status;
}

#endif
