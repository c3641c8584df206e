/* ready_set.h: a set of ranks that any thread may add to or take from, the lowest first.
 *
 * It is a tree of words. A leaf has a bit for each rank, and whoever clears that bit has taken the
 * rank. A bit above the leaves says that the word below it may have some bit set.
 *
 * An adder sets a word, and then looks at the bit above it. A pruner clears that bit, and then
 * looks at the word. So at least one of them sees the other, and leaves the bit set. A rank is out
 * of sight only while some thread is between those two steps, and that thread must look at the set
 * again afterwards. Every access is sequentially consistent, so an add also releases to its take.
 */
#ifndef GRAPH_READY_SET_H
#define GRAPH_READY_SET_H

#include "platform/atomic.h"

#include <stdbool.h>
#include <stdint.h>

#define NO_RANK UINT32_MAX
enum { READY_MOST_LEVELS = 4 };

typedef ATOMIC(uint64_t) ready_word;

/* Where a set's levels start, from the top down. All the sets of a graph have one shape. */
struct ready_shape {
    uint32_t starts[READY_MOST_LEVELS];
    int leaf_level;
    uint32_t words; /* up to the next set, which has cache lines of its own */
};

static inline struct ready_shape ready_shape_for(uint32_t ranks)
{
    enum { SPAN = (size_t)CACHE_SPAN / sizeof(uint64_t) };
    struct ready_shape shape = {.words = 1};
    uint64_t reach = READY_FAN_OUT;
    while (reach < ranks)
        reach *= READY_FAN_OUT;
    for (reach /= READY_FAN_OUT; reach > 1; reach /= READY_FAN_OUT) {
        shape.starts[++shape.leaf_level] = shape.words;
        shape.words += (uint32_t)((ranks + reach - 1) / reach);
    }
    shape.words = (shape.words + SPAN - 1) / SPAN * SPAN;
    return shape;
}

static inline uint64_t ready_bit(uint32_t index)
{
    return UINT64_C(1) << index % READY_FAN_OUT;
}

/* True is only a hint. */
static inline bool ready_may_have_any(ready_word *set)
{
    return atomic_get(set, SEQ_CST) != 0;
}

/* Makes that word of that level reachable from the top. */
static inline void ready_climb(const struct ready_shape *shape, ready_word *set, int level,
                               uint32_t index)
{
    for (; level > 0; level--, index /= READY_FAN_OUT) {
        ready_word *above = &set[shape->starts[level - 1] + index / READY_FAN_OUT];
        if (atomic_get(above, SEQ_CST) & ready_bit(index))
            return;
        (void)atomic_or(above, ready_bit(index), SEQ_CST);
    }
}

/* For a word that was seen empty. */
static inline void ready_prune(const struct ready_shape *shape, ready_word *set, int level,
                               uint32_t index)
{
    for (; level > 0; level--, index /= READY_FAN_OUT) {
        ready_word *above = &set[shape->starts[level - 1] + index / READY_FAN_OUT];
        (void)atomic_and(above, ~ready_bit(index), SEQ_CST);
        if (FAULT_POINT(recheck_prune, atomic_get(&set[shape->starts[level] + index], SEQ_CST)))
            ready_climb(shape, set, level, index);
        if (atomic_get(above, SEQ_CST))
            return;
    }
}

/* Before an add, so that the misses at the leaf and at the top overlap. */
static inline void ready_prefetch(const struct ready_shape *shape, ready_word *set, uint32_t rank)
{
    PREFETCH_TO_WRITE(&set[shape->starts[shape->leaf_level] + rank / READY_FAN_OUT]);
    PREFETCH(set);
}

/* Adds the ranks of one leaf. */
static inline void ready_add(const struct ready_shape *shape, ready_word *set, uint32_t leaf,
                             uint64_t bits)
{
    (void)atomic_or(&set[shape->starts[shape->leaf_level] + leaf], bits,
                    FAULT_POINT(ready_add, SEQ_CST));
    ready_climb(shape, set, shape->leaf_level, leaf);
}

/* The lowest rank, or NO_RANK. */
static ALWAYS_INLINE uint32_t ready_first(const struct ready_shape *shape, ready_word *set)
{
    uint32_t index = 0;
    for (int level = 0; level <= shape->leaf_level; level++) {
        uint64_t word = atomic_get(&set[shape->starts[level] + index], SEQ_CST);
        if (word) {
            index = index * READY_FAN_OUT + (uint32_t)__builtin_ctzll(word);
        } else if (level == 0) {
            return NO_RANK;
        } else {
            ready_prune(shape, set, level, index);
            index = 0;
            level = -1;
        }
    }
    return index;
}

/* False if another thread has taken it first. */
static ALWAYS_INLINE bool ready_take(const struct ready_shape *shape, ready_word *set,
                                     uint32_t rank)
{
    ready_word *leaf = &set[shape->starts[shape->leaf_level] + rank / READY_FAN_OUT];
    uint64_t before = atomic_and(leaf, ~ready_bit(rank), SEQ_CST);
    if (before == ready_bit(rank))
        ready_prune(shape, set, shape->leaf_level, rank / READY_FAN_OUT);
    return FAULT_POINT(step_taken, before & ready_bit(rank));
}

static ALWAYS_INLINE uint32_t ready_take_first(const struct ready_shape *shape, ready_word *set)
{
    uint32_t rank;
    do
        rank = ready_first(shape, set);
    while (rank != NO_RANK && !ready_take(shape, set, rank));
    return rank;
}

#endif
