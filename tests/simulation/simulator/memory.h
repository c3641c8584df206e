/* memory.h: which addresses are alive. It is asked at every step, so it is inline. */
#ifndef SIMULATOR_MEMORY_H
#define SIMULATOR_MEMORY_H

#include "platform/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* The model of many CPUs needs more of both. */
#ifndef MEMORY_FACTOR
#define MEMORY_FACTOR 1
#endif

enum {
    HEAP_GRANULE = CACHE_SPAN,
    HEAP_GRANULES = MEMORY_FACTOR << 17,
    STACK_STRIDE = 256 << 10, /* with its guard */
    MOST_STACKS = MEMORY_FACTOR * 2048
};

extern char heap[HEAP_GRANULES * HEAP_GRANULE];
extern bool heap_is_live[HEAP_GRANULES];

extern char *stacks;
/* For each stack, where it last took a step. Frames below that have returned. */
extern uintptr_t stack_floors[MOST_STACKS];

static inline void stack_note_floor(const void *frame)
{
    stack_floors[((uintptr_t)frame - (uintptr_t)stacks) / STACK_STRIDE] = (uintptr_t)frame;
}

static inline bool address_is_freed(const void *address)
{
    uintptr_t granule = ((uintptr_t)address - (uintptr_t)heap) / HEAP_GRANULE;
    return granule < HEAP_GRANULES && !heap_is_live[granule];
}

static inline bool address_is_in_dead_frame(const void *address)
{
    uintptr_t stack = ((uintptr_t)address - (uintptr_t)stacks) / STACK_STRIDE;
    return stack < MOST_STACKS && (uintptr_t)address < stack_floors[stack];
}

#endif
