/* sort_key.h: reads an element's key as its ordinal: an unsigned number with the same order. */
#ifndef ALGORITHM_SORT_KEY_H
#define ALGORITHM_SORT_KEY_H

#include "algorithm/sort.h"

struct key_layout {
    size_t size, offset;
    weir_key_type type;
};

static ALWAYS_INLINE size_t key_width(weir_key_type type)
{
    return type <= WEIR_KEY_FLOAT ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* Works on the bits, so that no floating-point mode matters and no flag is raised. */
static ALWAYS_INLINE uint64_t key_of_real(uint64_t bits, uint64_t sign, uint64_t infinity)
{
    uint64_t magnitude = bits & (sign - 1), negation = -(uint64_t)(bits >= sign);
    uint64_t ordinal = sign + ((magnitude ^ negation) - negation);
    return magnitude > infinity ? sign + infinity + 1 : ordinal;
}

static ALWAYS_INLINE uint64_t key_ordinal(struct key_layout layout, const char *element)
{
    uint32_t narrow = 0;
    uint64_t bits = 0, sign = UINT64_C(1) << (CHAR_BIT * key_width(layout.type) - 1);
    if (key_width(layout.type) == sizeof narrow) {
        memcpy(&narrow, element + layout.offset, sizeof narrow);
        bits = narrow;
    } else {
        memcpy(&bits, element + layout.offset, sizeof bits);
    }
    if (layout.type == WEIR_KEY_FLOAT)
        return key_of_real(bits, sign, 0x7F800000);
    if (layout.type == WEIR_KEY_DOUBLE)
        return key_of_real(bits, sign, UINT64_C(0x7FF0000000000000));
    return layout.type == WEIR_KEY_I32 || layout.type == WEIR_KEY_I64 ? bits ^ sign : bits;
}

#define WITH_KEY_AS(constant, layout, function, ...)                                               \
    function((struct key_layout){(layout).size, (layout).offset, constant}, __VA_ARGS__)

/* Calls an inlined function with the layout as its first argument, and the type a constant in it.
 */
#define WITH_KEY(layout, ...)                                                                      \
    ((layout).type == WEIR_KEY_U32     ? WITH_KEY_AS(WEIR_KEY_U32, layout, __VA_ARGS__)            \
     : (layout).type == WEIR_KEY_I32   ? WITH_KEY_AS(WEIR_KEY_I32, layout, __VA_ARGS__)            \
     : (layout).type == WEIR_KEY_FLOAT ? WITH_KEY_AS(WEIR_KEY_FLOAT, layout, __VA_ARGS__)          \
     : (layout).type == WEIR_KEY_U64   ? WITH_KEY_AS(WEIR_KEY_U64, layout, __VA_ARGS__)            \
     : (layout).type == WEIR_KEY_I64   ? WITH_KEY_AS(WEIR_KEY_I64, layout, __VA_ARGS__)            \
                                       : WITH_KEY_AS(WEIR_KEY_DOUBLE, layout, __VA_ARGS__))

/* The least and the greatest of some ordinals. */
struct key_span {
    uint64_t least, most;
};

/* Some bits of an ordinal's distance from the least. */
struct key_digit {
    uint64_t least;
    unsigned shift, mask;
};

/* sort_key.c: the one-thread kernels of weir_sort_by_key. Each takes `count` elements. */

/* For `arg` in an order, a struct key_layout. Only `is_run` is set among the kernels. */
int keys_compare(const void *a, const void *b, void *layout);
bool keys_are_run(const struct weir_order_ *order, const char *array, size_t bytes, bool falls);
struct key_span keys_span(struct key_layout layout, const char *array, size_t count);
void keys_tally(struct key_layout layout, const char *array, size_t count, struct key_digit digit,
                size_t *counts);
void keys_scatter(struct key_layout layout, const char *from, char *to, size_t count,
                  struct key_digit digit, size_t *places);
/* Sorts by insertion, unless an element would have to pass KEYS_MOST_PASSED others. Returns the
 * first that would, with all before it sorted, or else the count. It starts at `sorted`. */
size_t keys_insert(struct key_layout layout, char *array, size_t sorted, size_t count);

/* sort_radix.c: returns 0, -ENOMEM or -ECANCELED, with the elements in the array. */
int sort_by_digits(struct key_layout layout, char *array, char *scratch, size_t count);

#endif
