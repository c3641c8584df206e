/* atomics.h: platform/atomic.h's operations, on Relacy. This is the WEIR_ATOMICS_HEADER. */
#ifndef MODEL_ATOMICS_H
#define MODEL_ATOMICS_H

#include "model.h"
#include "platform/sanitizer.h"

#define ATOMIC(type) type

#define RELAXED __ATOMIC_RELAXED
#define ACQUIRE __ATOMIC_ACQUIRE
#define RELEASE __ATOMIC_RELEASE
#define ACQ_REL __ATOMIC_ACQ_REL
#define SEQ_CST __ATOMIC_SEQ_CST

#define MODEL_NARROW(address, value) ((__typeof__(*(address)))(value))
#define MODEL_WIDEN(address, value) ((uint64_t)MODEL_NARROW(address, value))
#define MODEL_UPDATE(address, update, value, order)                                                \
    MODEL_NARROW(address, model_update(address, sizeof *(address), update,                         \
                                       MODEL_WIDEN(address, value), order, MODEL_HERE))

#define atomic_get(address, order)                                                                 \
    MODEL_NARROW(address, model_load(address, sizeof *(address), order, MODEL_HERE))
#define atomic_set(address, value, order)                                                          \
    model_store(address, sizeof *(address), MODEL_WIDEN(address, value), order, MODEL_HERE)
#define atomic_swap(address, value, order) MODEL_UPDATE(address, MODEL_SWAP, value, order)
#define atomic_add(address, value, order) MODEL_UPDATE(address, MODEL_ADD, value, order)
#define atomic_sub(address, value, order) MODEL_UPDATE(address, MODEL_SUBTRACT, value, order)
#define atomic_or(address, value, order) MODEL_UPDATE(address, MODEL_OR, value, order)
#define atomic_and(address, value, order) MODEL_UPDATE(address, MODEL_AND, value, order)
#define atomic_cas(address, expected, value, order)                                                \
    __extension__({                                                                                \
        __typeof__(*(address)) wanted_ = *(expected);                                              \
        __typeof__(*(address)) found_ = MODEL_NARROW(                                              \
            address, model_compare_swap(address, sizeof *(address), (uint64_t)wanted_,             \
                                        MODEL_WIDEN(address, value), order, MODEL_HERE));          \
        if (found_ != wanted_)                                                                     \
            *(expected) = found_;                                                                  \
        found_ == wanted_;                                                                         \
    })

#define atomic_fence() model_fence(MODEL_HERE)
#define compiler_fence() ((void)0)
/* Not Relacy's yield, after which a thread no longer reads stale values. */
#define cpu_relax() ((void)0)

#endif
