/* atomics.h: platform/atomic.h for the simulator. One thread runs at a time, so each operation is
 * a plain one, and all are sequentially consistent. Another thread may run before any operation,
 * and after a write, which is where an object is so often handed over. */
#ifndef SIMULATOR_ATOMICS_H
#define SIMULATOR_ATOMICS_H

#include "platform/compiler.h"

#include <stdbool.h>

/* Lets another thread run, and then checks that the address, unless NULL, is alive. */
void simulator_step(const void *address, unsigned site, const char *function);
void cpu_relax(void);

#define STEP(address) simulator_step(address, __COUNTER__, __func__)

/* The model of many CPUs must know that a write comes next, so as to fetch the line only once. */
#ifdef SIMULATOR_HAS_PRICES
void simulator_step_to_write(const void *address, bool is_locked);
#define STEP_TO_WRITE(address, is_locked) simulator_step_to_write(address, is_locked)
#define STEP_AFTER_WRITE() ((void)0)
void atomic_fence(void);
void simulator_prefetch(const void *address, bool writes);
#undef PREFETCH
#undef PREFETCH_TO_WRITE
#define PREFETCH(address) simulator_prefetch(address, false)
#define PREFETCH_TO_WRITE(address) simulator_prefetch(address, true)
#else
#define STEP_TO_WRITE(address, is_locked) STEP(address)
#define STEP_AFTER_WRITE() STEP(0)
#define atomic_fence() ((void)0)
#endif

#define ATOMIC(type) type

enum { RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST };

#define atomic_get(address, order)                                                                 \
    __extension__({                                                                                \
        __auto_type loaded_ = (address);                                                           \
        STEP(loaded_);                                                                             \
        *loaded_;                                                                                  \
    })
#define SIMULATED_UPDATE(address, assignment, value, is_locked)                                    \
    __extension__({                                                                                \
        __auto_type updated_ = (address);                                                          \
        __typeof__(*updated_) operand_ = (value);                                                  \
        STEP_TO_WRITE(updated_, is_locked);                                                        \
        __typeof__(*updated_) earlier_ = *updated_;                                                \
        *updated_ assignment operand_;                                                             \
        STEP_AFTER_WRITE();                                                                        \
        earlier_;                                                                                  \
    })
#define atomic_set(address, value, order)                                                          \
    ((void)SIMULATED_UPDATE(address, =, value, (order) == SEQ_CST))
#define atomic_swap(address, value, order) SIMULATED_UPDATE(address, =, value, true)
#define atomic_add(address, value, order) SIMULATED_UPDATE(address, +=, value, true)
#define atomic_sub(address, value, order) SIMULATED_UPDATE(address, -=, value, true)
#define atomic_or(address, value, order) SIMULATED_UPDATE(address, |=, value, true)
#define atomic_and(address, value, order) SIMULATED_UPDATE(address, &=, value, true)
#define atomic_cas(address, expected, value, order)                                                \
    __extension__({                                                                                \
        __auto_type compared_ = (address);                                                         \
        __typeof__(*compared_) wanted_ = *(expected), desired_ = (value);                          \
        STEP_TO_WRITE(compared_, true);                                                            \
        bool swapped_ = *compared_ == wanted_;                                                     \
        if (swapped_)                                                                              \
            *compared_ = desired_;                                                                 \
        else                                                                                       \
            *(expected) = *compared_;                                                              \
        STEP_AFTER_WRITE();                                                                        \
        swapped_;                                                                                  \
    })

#define compiler_fence() ((void)0)

#endif
