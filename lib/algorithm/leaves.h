/* leaves.h: cuts a reducer's range into leaves. The cuts depend on the range and the reducer alone,
 * which is what makes a floating-point result the same on any machine. */
#ifndef ALGORITHM_LEAVES_H
#define ALGORITHM_LEAVES_H

#include "algorithm/algorithm.h"
#include "loop/sweep.h"

#include <string.h>

struct leaves {
    struct attempt attempt;
    const weir_reducer *reducer;
    void *arg;
    int64_t begin, end;
    uint64_t grain, count;
};

/* False if the reducer is not valid. */
bool leaves_init(struct leaves *leaves, int64_t begin, int64_t end, const weir_reducer *reducer,
                 void *arg);

/* `leaf` may be the count, which gives the end. */
static inline int64_t leaf_begin(const struct leaves *leaves, uint64_t leaf)
{
    return leaf == leaves->count ? leaves->end
                                 : (int64_t)((uint64_t)leaves->begin + leaf * leaves->grain);
}

/* Names one callback's sweeps over leaves of about this grain. */
static inline uintptr_t leaves_kind(const struct leaves *leaves, uintptr_t callback)
{
    return callback + (uintptr_t)__builtin_clzll(leaves->grain) * CACHE_LINE;
}

static ALWAYS_INLINE void leaves_copy(const struct leaves *leaves, void *to, const void *from)
{
    size_t size = leaves->reducer->size;
    /* A copy of a known size needs no call, and most accumulators are one number. */
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

static ALWAYS_INLINE int leaf_fold(struct leaves *leaves, uint64_t leaf, void *accumulator)
{
    const weir_reducer *reducer = leaves->reducer;
    leaves_copy(leaves, accumulator, reducer->identity);
    int status = reducer->fold(leaf_begin(leaves, leaf), leaf_begin(leaves, leaf + 1), accumulator,
                               leaves->arg);
    return attempt_note(&leaves->attempt, status);
}

#endif
