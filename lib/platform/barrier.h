/* barrier.h: an asymmetric fence. A rare, costly barrier_heavy() on one thread stands in for a
 * fence on every other, which then needs only barrier_light(). */
#ifndef PLATFORM_BARRIER_H
#define PLATFORM_BARRIER_H

#include "platform/atomic.h"

/* Whether the kernel does the heavy side, and quickly. If not, both sides are ordinary fences. The
 * first pool decides, and the only later change is from asymmetric to withdrawn. */
enum { BARRIER_UNDECIDED, BARRIER_SYMMETRIC, BARRIER_ASYMMETRIC, BARRIER_WITHDRAWN };
extern ATOMIC(unsigned char) barrier_mode;

/* Call before starting threads, when it is a thousand times cheaper. */
void barrier_prepare(void);
/* False if the kernel has withdrawn the call, so that light sides under way went unfenced. */
bool barrier_heavy(void);

static inline bool barrier_is_asymmetric(void)
{
    return atomic_get(&barrier_mode, RELAXED) == BARRIER_ASYMMETRIC;
}

static inline bool barrier_is_symmetric(void)
{
    return atomic_get(&barrier_mode, RELAXED) == BARRIER_SYMMETRIC;
}

static inline void barrier_light(void)
{
    if (LIKELY(barrier_is_asymmetric()))
        compiler_fence();
    else
        atomic_fence();
}

#endif
