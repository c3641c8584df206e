/* atomic.h: every atomic operation in weir. A model checker or simulator replaces them all by
 * defining WEIR_ATOMICS_HEADER. ATOMIC(type) marks data that only these operations may touch. */
#ifndef PLATFORM_ATOMIC_H
#define PLATFORM_ATOMIC_H

#include "platform/compiler.h"

#ifdef WEIR_ATOMICS_HEADER
#include WEIR_ATOMICS_HEADER
#define atomic_get_unannounced atomic_get
#define atomic_set_unannounced atomic_set
#define atomic_fence_after_update atomic_fence
#else

#include "platform/sanitizer.h"

#ifdef __i386__
#include <stdint.h>
/* A 64-bit field is aligned to only 4 bytes there, and would tear across two cache lines. */
typedef int64_t aligned_int64 __attribute__((aligned(8)));
typedef uint64_t aligned_uint64 __attribute__((aligned(8)));
/* clang-format off */
#define ATOMIC(type)                                                                               \
    __typeof__(*_Generic((__typeof__(type) *)0, int64_t *: (aligned_int64 *)0,                     \
                         uint64_t *: (aligned_uint64 *)0, default: (__typeof__(type) *)0))
/* clang-format on */
_Static_assert(sizeof(struct {
                   char first;
                   ATOMIC(uint64_t) second;
               }) == 16,
               "it is aligned");
#else
#define ATOMIC(type) type
#endif

#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define ACQ_REL __ATOMIC_ACQ_REL
#define SEQ_CST __ATOMIC_SEQ_CST

static ALWAYS_INLINE void atomic_before_write(void *address, int order)
{
    if (order != RELAXED && order != ACQUIRE && TSAN_NEEDS_TELLING)
        tsan_note_release(address);
}

static ALWAYS_INLINE void atomic_after_read(const void *address, int order)
{
    if (order != RELAXED && order != RELEASE && TSAN_NEEDS_TELLING)
        tsan_note_acquire(address);
}

#define ATOMIC_READING(address, order, operation)                                                  \
    __extension__({                                                                                \
        __typeof__(operation) atomic_result_ = (operation);                                        \
        atomic_after_read(address, order);                                                         \
        atomic_result_;                                                                            \
    })
#define ATOMIC_UPDATING(address, order, operation)                                                 \
    (atomic_before_write(address, order), ATOMIC_READING(address, order, operation))
#define ATOMIC_READ_ORDER(order)                                                                   \
    ((order) == RELEASE ? RELAXED : (order) == ACQ_REL ? ACQUIRE : (order))

/* `address` is evaluated more than once. The updates return the earlier value. */
#define atomic_get(address, order) ATOMIC_READING(address, order, __atomic_load_n(address, order))
#define atomic_set(address, value, order)                                                          \
    (atomic_before_write(address, order), __atomic_store_n(address, value, order))
#define atomic_swap(address, value, order)                                                         \
    ATOMIC_UPDATING(address, order, __atomic_exchange_n(address, value, order))
#define atomic_add(address, value, order)                                                          \
    ATOMIC_UPDATING(address, order, __atomic_fetch_add(address, value, order))
#define atomic_sub(address, value, order)                                                          \
    ATOMIC_UPDATING(address, order, __atomic_fetch_sub(address, value, order))
#define atomic_or(address, value, order)                                                           \
    ATOMIC_UPDATING(address, order, __atomic_fetch_or(address, value, order))
#define atomic_and(address, value, order)                                                          \
    ATOMIC_UPDATING(address, order, __atomic_fetch_and(address, value, order))
/* A strong compare-and-swap. On failure it stores what it found in *expected. */
#define atomic_cas(address, expected, value, order)                                                \
    ATOMIC_UPDATING(address, order,                                                                \
                    __atomic_compare_exchange_n(address, expected, value, false, order,            \
                                                ATOMIC_READ_ORDER(order)))

/* For what a TSan outside weir need not hear of, since none of the program's data depends on it. */
#define atomic_get_unannounced(address, order) __atomic_load_n(address, order)
#define atomic_set_unannounced(address, value, order) __atomic_store_n(address, value, order)

/* A sequentially consistent fence. It orders flags only: data always travels by release and
 * acquire, which TSan can follow. */
static inline void atomic_fence(void)
{
#if defined(__x86_64__)
    /* Several times cheaper than the mfence that clang would emit. */
    __asm__ volatile("lock orl $0, -4(%%rsp)" ::: "memory", "cc");
#elif defined(__aarch64__)
    __asm__ volatile("dmb ish" ::: "memory");
#else
    __atomic_thread_fence(SEQ_CST);
#endif
}

static inline void compiler_fence(void)
{
    __atomic_signal_fence(SEQ_CST);
}

/* The same as atomic_fence, straight after a sequentially consistent update. On x86 that update has
 * already fenced. */
static inline void atomic_fence_after_update(void)
{
#if defined(__x86_64__)
    compiler_fence();
#else
    atomic_fence();
#endif
}

/* One beat of a spin loop. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __asm__ volatile("pause" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#else
    compiler_fence();
#endif
}

#endif

/* Adds to a statistic that one thread writes and any may read. */
#define counter_add(address, amount)                                                               \
    atomic_set(address, atomic_get(address, RELAXED) + (amount), RELAXED)

#endif
