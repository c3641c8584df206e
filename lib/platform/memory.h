/* memory.h: allocation for structures that keep fields on cache lines of their own. */
#ifndef PLATFORM_MEMORY_H
#define PLATFORM_MEMORY_H

#include "platform/compiler.h"

#include <stdlib.h>
#include <string.h>

/* Aligned to CACHE_SPAN, and on no line that other memory uses. Release it with free(). */
static inline void *allocate_aligned(size_t size)
{
    enum { SPAN = CACHE_SPAN };
    return aligned_alloc(SPAN, (size + SPAN - 1) / SPAN * SPAN);
}

/* The same, and zeroed. */
static inline void *allocate_lines(size_t size)
{
    void *memory = allocate_aligned(size);
    return memory ? memset(memory, 0, size) : NULL;
}

#endif
