/* compiler.h: the attributes and hints that weir asks of gcc and clang. */
#ifndef PLATFORM_COMPILER_H
#define PLATFORM_COMPILER_H

#include "platform/tuning.h"

#include <stddef.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define COLD __attribute__((cold, noinline))
/* A function of a library that the program may not have. Its address is then NULL. */
#define WEAK_HOOK __attribute__((weak, visibility("default")))
/* Before a short, hot loop: one that straddles two cache lines takes a cycle more. */
#define START_CODE_LINE() __asm__ volatile(".p2align 6")
#define PREFETCH(address) __builtin_prefetch(address)
#ifdef __x86_64__
/* The builtin would fetch the line shared, unless the build named a processor. */
#define PREFETCH_TO_WRITE(address) __asm__("prefetchw %0" : : "m"(*(const char *)(address)))
#else
#define PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#endif

#ifdef NDEBUG
#define DEBUG_BUILD 0
#else
#define DEBUG_BUILD 1
#endif

/* Just the expression. The name lets the simulator and the models make it go wrong on purpose, to
 * show that they would notice: see the faults.sh of each. */
#ifndef FAULT_POINT
#define FAULT_POINT(name, expression) (expression)
#endif

#define CACHE_LINE 64
/* Two cache lines, because processors fetch lines in pairs. */
#define CACHE_SPAN (2 * CACHE_LINE)
#define OWN_CACHE_LINE __attribute__((aligned(CACHE_SPAN)))

#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Each operand is evaluated once, since many read what another thread may change. */
#define MINIMUM(a, b) EXTREME(a, <, b, __COUNTER__)
#define MAXIMUM(a, b) EXTREME(a, >, b, __COUNTER__)
/* The number gives nested uses names of their own. */
#define EXTREME(a, beats, b, number) EXTREME_NUMBERED(a, beats, b, number)
#define EXTREME_NUMBERED(a, beats, b, number)                                                      \
    __extension__({                                                                                \
        __typeof__(1 ? (a) : (b)) left_##number = (a), right_##number = (b);                       \
        left_##number beats right_##number ? left_##number : right_##number;                       \
    })

#endif
