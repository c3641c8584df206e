/* memory.h: allocation for structures that keep fields on cache lines of their own. */
#ifndef PLATFORM_MEMORY_H
#define PLATFORM_MEMORY_H

#include "platform/compiler.h"

#include <stdlib.h>
#include <string.h>

/* Zeroed and aligned to CACHE_SPAN, which must divide size. Release it with free(). */
static inline void *allocate_lines(size_t size)
{
    void *memory = aligned_alloc(CACHE_SPAN, size);
    return memory ? memset(memory, 0, size) : NULL;
}

#endif
