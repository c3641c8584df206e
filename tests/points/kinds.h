/* kinds.h: the ways in which a FAULT_POINT can go wrong. Each takes whether the fault is planted,
 * and the right code. points.sh writes the header that gives each point its kinds. */
#ifndef POINTS_KINDS_H
#define POINTS_KINDS_H

/* The fault's place in its list, counting from 1, or 0 for none. */
__attribute__((const)) int planted_fault(void);

#define FAULT_POINT(name, expression) POINT_##name((expression))

/* For statements. */
#define KIND_skipped(is_on, right) ((is_on) ? (void)0 : (void)(right))
#define KIND_twice(is_on, right) ((void)(right), (is_on) ? (void)(right) : (void)0)

/* For conditions. Only the last two still have the right code's effects. */
#define KIND_never(is_on, right) (!(is_on) && (right))
#define KIND_always(is_on, right) ((is_on) || (right))
#define KIND_inverted(is_on, right) ((is_on) != !!(right))
#define KIND_assumed(is_on, right) ((right) || (is_on))

/* For numbers. */
#define KIND_zero(is_on, right) ((is_on) ? 0 : (right))
#define KIND_one_more(is_on, right) ((right) + (is_on))
#define KIND_one_fewer(is_on, right)                                                               \
    __extension__({                                                                                \
        __auto_type right_ = (right);                                                              \
        right_ - ((is_on) && right_ > 0);                                                          \
    })
#define KIND_a_third(is_on, right) ((right) / ((is_on) ? 3 : 1))

/* For memory orders. */
#define KIND_relaxed(is_on, right) ((is_on) ? RELAXED : (right))
#define KIND_acquire_only(is_on, right) ((is_on) ? ACQUIRE : (right))

/* For a variable that has a flag in its lowest bit, and for a pointer to a context. */
#define KIND_untagged(is_on, right) ((right) -= (is_on) & (right))
#define KIND_without_values(is_on, right) ((is_on) ? (void)((right)->values = 0) : (void)0, right)

#endif
