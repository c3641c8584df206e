/* select.h: a choice with no branch, for conditions that the processor cannot predict. */
#ifndef PLATFORM_SELECT_H
#define PLATFORM_SELECT_H

#include "platform/compiler.h"

#include <stdint.h>

/* Adds `step` to *second if `sign` is positive, else to *first. Returns where that one was.
 * Written with a conditional, it becomes a branch in gcc or clang, and sorts at a third the speed.
 */
static ALWAYS_INLINE const char *select_and_step(int sign, const char **first, const char **second,
                                                 ptrdiff_t step)
{
    const char *a = *first, *b = *second, *chosen = a;
#ifdef __x86_64__
    __asm__("test %[sign], %[sign]\n\t"
            "cmovg %[b], %[chosen]\n\t"
            "cmovle %[next_a], %[a]\n\t"
            "cmovg %[next_b], %[b]"
            : [a] "+&r"(a), [b] "+&r"(b), [chosen] "+&r"(chosen)
            : [sign] "r"(sign), [next_a] "r"(a + step), [next_b] "r"(b + step)
            : "cc");
#else
    ptrdiff_t mask = (ptrdiff_t)(-(int64_t)sign >> 63);
    chosen += (b - a) & mask;
    a += step & ~mask;
    b += step & mask;
#endif
    *first = a;
    *second = b;
    return chosen;
}

#endif
