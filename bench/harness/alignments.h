/* alignments.h: compiles a fib at four places in a cache line, and under two sets of rules.
 * A function this small changes speed with its address, so one copy alone proves little. */
#ifndef BENCH_ALIGNMENTS_H
#define BENCH_ALIGNMENTS_H

#include <stdint.h>

enum { ALIGNMENTS = 4 };

/* Starts the function `nops` no-ops after the start of a cache line. They are never executed. */
#define SHIFTED_BY(nops) __attribute__((aligned(64), patchable_function_entry(nops, nops)))

/* The rules. Under PLAIN the optimiser does as it likes. Under CALLS every call stays a call:
 * none is inlined, and the last one cannot become a loop. */
#define PLAIN_FUNCTION
#define PLAIN_RESULT(value) (void)(value)
#define CALLS_FUNCTION __attribute__((noinline))
#define CALLS_RESULT(value) __asm__ volatile("" : "+r"(value))

/* Makes the array `copies` by DEFINE(name, RULES, nops). Where a no-op has 1 byte, the copies start
 * 0, 16, 32 and 48 bytes into a line; where it has 4, the counts are a quarter as large. */
#if defined(__x86_64__) || defined(__i386__)
#define AT_EACH_ALIGNMENT(DEFINE, RULES, copies) AT_SHIFTS(DEFINE, RULES, copies, 16, 32, 48)
#else
#define AT_EACH_ALIGNMENT(DEFINE, RULES, copies) AT_SHIFTS(DEFINE, RULES, copies, 4, 8, 12)
#endif

#define AT_SHIFTS(DEFINE, RULES, copies, second, third, fourth)                                    \
    DEFINE(copies##_0, RULES, 0)                                                                   \
    DEFINE(copies##_1, RULES, second)                                                              \
    DEFINE(copies##_2, RULES, third)                                                               \
    DEFINE(copies##_3, RULES, fourth)                                                              \
    static fib_fn *const copies[ALIGNMENTS] = {copies##_0, copies##_1, copies##_2, copies##_3}

typedef int64_t fib_fn(int n);
void offer_fib_aligned(fib_fn *const copies[ALIGNMENTS]);

#endif
