/* float_mode.h: a thread's floating-point mode: its rounding, its traps and whether it flushes
 * tiny numbers to zero. The flags that record past exceptions are no part of it. */
#ifndef PLATFORM_FLOAT_MODE_H
#define PLATFORM_FLOAT_MODE_H

#include "platform/compiler.h"

#include <stdint.h>

typedef uint32_t float_mode;

#if defined(__x86_64__)

enum { MXCSR_FLAGS = 0x3F };

/* The x87 control word, which governs long double, lies above the control bits of MXCSR. */
static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint32_t mxcsr;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0\n\tfnstcw %1" : "=m"(mxcsr), "=m"(x87));
    return (uint32_t)x87 << 16 | (mxcsr & ~(uint32_t)MXCSR_FLAGS);
}

static inline void float_mode_write(float_mode mode)
{
    uint32_t mxcsr;
    uint16_t x87 = (uint16_t)(mode >> 16), x87_flags;
    __asm__ volatile("stmxcsr %0\n\tfnstsw %1" : "=m"(mxcsr), "=m"(x87_flags));
    mxcsr = (mxcsr & MXCSR_FLAGS) | (uint16_t)mode;
    /* The x87 would trap on a flag that earlier code raised, once it is unmasked. */
    if (x87_flags & ~x87 & MXCSR_FLAGS)
        __asm__ volatile("fnclex");
    __asm__ volatile("ldmxcsr %0\n\tfldcw %1" : : "m"(mxcsr), "m"(x87) : "memory");
}

#elif defined(__aarch64__)

static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
    return (float_mode)fpcr;
}

static inline void float_mode_write(float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#elif defined(__i386__)

/* Only the x87's, which is what compilers use there unless they are told of SSE. */
static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return x87;
}

static inline void float_mode_write(float_mode mode)
{
    enum { X87_FLAGS = 0x3F };
    uint16_t x87 = (uint16_t)mode, flags;
    __asm__ volatile("fnstsw %0" : "=m"(flags));
    if (flags & ~x87 & X87_FLAGS)
        __asm__ volatile("fnclex");
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
}

#elif defined(__arm__) && defined(__ARM_FP)

enum { FPSCR_MODE = 0x07C09F00 };

static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint32_t fpscr;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(fpscr));
    return fpscr & FPSCR_MODE;
}

static inline void float_mode_write(float_mode mode)
{
    uint32_t fpscr;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(fpscr));
    __asm__ volatile("vmsr fpscr, %0" : : "r"((fpscr & ~(uint32_t)FPSCR_MODE) | mode) : "memory");
}

#elif defined(__riscv_flen)

static ALWAYS_INLINE float_mode float_mode_get(void)
{
    float_mode rounding;
    __asm__ volatile("frrm %0" : "=r"(rounding));
    return rounding;
}

static inline void float_mode_write(float_mode mode)
{
    __asm__ volatile("fsrm %0" : : "r"(mode) : "memory");
}

#elif defined(__powerpc64__)

/* The mode is the low byte of FPSCR, which moves through a floating-point register. */
static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint64_t fpscr;
    __asm__ volatile("mffs %0" : "=d"(fpscr));
    return (uint8_t)fpscr;
}

static inline void float_mode_write(float_mode mode)
{
    __asm__ volatile("mtfsf 3, %0" : : "d"((uint64_t)mode) : "memory");
}

#else /* Each thread keeps the mode that it has. */

static ALWAYS_INLINE float_mode float_mode_get(void)
{
    return 0;
}

static inline void float_mode_write(float_mode mode)
{
    (void)mode;
}

#endif

/* Returns the mode that the thread had. Writing is slow, so it happens only for a change. */
static ALWAYS_INLINE float_mode float_mode_set(float_mode mode)
{
    float_mode previous = float_mode_get();
    if (UNLIKELY(previous != mode))
        float_mode_write(mode);
    return previous;
}

#endif
