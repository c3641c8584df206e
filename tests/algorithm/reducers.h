/* reducers.h: the reducers that the tests of weir_reduce and weir_scan share. */
#ifndef TESTS_ALGORITHM_REDUCERS_H
#define TESTS_ALGORITHM_REDUCERS_H

#include "support.h"

#include <math.h>

/* ---- A span of indices. Joining any but neighbours, in order, fails the test. ---- */

struct span {
    int64_t begin, end;
    uint64_t leaves;
};

static inline void join_spans(void *left_span, const void *right_span, void *arg)
{
    (void)arg;
    struct span *left = left_span;
    const struct span *right = right_span;

    if (left->leaves == 0) {
        *left = *right;
    } else if (right->leaves > 0) {
        CHECK_EQ(left->end, right->begin);
        left->end = right->end;
        left->leaves += right->leaves;
    }
}

static inline int fold_span(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    CHECK(begin < end);
    join_spans(accumulator, &(struct span){begin, end, 1}, arg);
    return 0;
}

static inline weir_reducer span_reducer(weir_pool *pool, int64_t grain)
{
    static const struct span none;
    return (weir_reducer){sizeof none, &none, fold_span, join_spans, grain, .pool = pool};
}

/* ---- x -> scale * x + shift, composed: exact and associative, but not commutative ---- */

struct affine {
    uint64_t scale, shift;
};

static const struct affine affine_identity = {1, 0};

static inline void compose(void *left_map, const void *right_map, void *arg)
{
    (void)arg;
    struct affine *left = left_map;
    const struct affine *right = right_map;

    left->shift = left->shift * right->scale + right->shift;
    left->scale *= right->scale;
}

static inline int fold_affine(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    for (int64_t i = begin; i < end; i++)
        compose(accumulator, &(struct affine){scramble(i) | 1, scramble(~i)}, arg);
    return 0;
}

static inline weir_reducer affine_reducer(weir_pool *pool, int64_t grain)
{
    return (weir_reducer){sizeof(struct affine), &affine_identity, fold_affine, compose, grain,
                          .pool = pool};
}

/* ---- A sum of doubles of such mixed sizes that any other grouping rounds differently ---- */

static inline double term_at(int64_t index)
{
    return ldexp((double)(int64_t)scramble(index + 1), (int)(index % 16) - 64);
}

static inline int fold_terms(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    (void)arg;
    for (int64_t i = begin; i < end; i++)
        *(double *)accumulator += term_at(i);
    return 0;
}

static inline void add_doubles(void *left, const void *right, void *arg)
{
    (void)arg;
    *(double *)left += *(const double *)right;
}

static inline weir_reducer sum_reducer(weir_pool *pool, int64_t grain)
{
    static const double zero;
    return (weir_reducer){sizeof zero, &zero, fold_terms, add_doubles, grain, .pool = pool};
}

/* ---- A histogram of each index modulo BINS, too large and too aligned for a stack frame ---- */

enum { BINS = 1 << 17 };

struct histogram {
    _Alignas(128) uint64_t bins[BINS];
};

static inline int fold_histogram(int64_t begin, int64_t end, void *accumulator, void *arg)
{
    (void)arg;
    CHECK_EQ((uintptr_t)accumulator % _Alignof(struct histogram), 0);
    for (int64_t i = begin; i < end; i++)
        ((struct histogram *)accumulator)->bins[i % BINS]++;
    return 0;
}

static inline void add_histograms(void *left, const void *right, void *arg)
{
    (void)arg;
    for (int i = 0; i < BINS; i++)
        ((struct histogram *)left)->bins[i] += ((const struct histogram *)right)->bins[i];
}

static inline void check_histogram(const struct histogram *histogram, int64_t end)
{
    for (int i = 0; i < BINS; i++)
        CHECK(histogram->bins[i] == (uint64_t)(end / BINS + (i < end % BINS)));
}

static inline weir_reducer histogram_reducer(weir_pool *pool, int64_t grain)
{
    static struct histogram empty;
    return (weir_reducer){sizeof empty,   &empty, fold_histogram,
                          add_histograms, grain,  .pool = pool};
}

#endif
