/* sort_key.c: the inner loops of weir_sort_by_key, each compiled once for each type of key. */
#include "algorithm/sort_key.h"

int keys_compare(const void *a, const void *b, void *layout)
{
    return key_ordinal(*(const struct key_layout *)layout, a) >
           key_ordinal(*(const struct key_layout *)layout, b);
}

static ALWAYS_INLINE bool keys_are_run_as(struct key_layout layout, const char *array, size_t bytes,
                                          bool falls)
{
    uint64_t last = key_ordinal(layout, array);
    size_t drops = 0;
#pragma GCC unroll 4
    for (size_t at = layout.size; at < bytes; at += layout.size) {
        uint64_t next = key_ordinal(layout, array + at);
        drops += next < last;
        last = next;
    }
    return drops == (falls ? bytes / layout.size - 1 : 0);
}

bool keys_are_run(const struct weir_order_ *order, const char *array, size_t bytes, bool falls)
{
    struct key_layout layout = *(const struct key_layout *)order->arg;
    return WITH_KEY(layout, keys_are_run_as, array, bytes, falls);
}

/* For an array of bare 32-bit keys, in a form that the compiler can vectorise. */
static ALWAYS_INLINE struct key_span keys_span_narrow(weir_key_type type, const char *array,
                                                      size_t count)
{
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t own =
            (uint32_t)key_ordinal((struct key_layout){sizeof own, 0, type}, array + i * sizeof own);
        least = MINIMUM(least, own);
        most = MAXIMUM(most, own);
    }
    return (struct key_span){least, most};
}

static ALWAYS_INLINE struct key_span keys_span_as(struct key_layout layout, const char *front,
                                                  size_t count)
{
    if (key_width(layout.type) == sizeof(uint32_t) && layout.size == sizeof(uint32_t))
        return keys_span_narrow(layout.type, front, count);
    /* From both ends, so that the processor overlaps two chains. */
    struct key_span one = {UINT64_MAX, 0}, other = one;
    for (size_t at = 0, back = count * layout.size; at < back; at += layout.size) {
        uint64_t first = key_ordinal(layout, front + at);
        uint64_t last = key_ordinal(layout, front + (back -= layout.size));
        one = (struct key_span){MINIMUM(one.least, first), MAXIMUM(one.most, first)};
        other = (struct key_span){MINIMUM(other.least, last), MAXIMUM(other.most, last)};
    }
    return (struct key_span){MINIMUM(one.least, other.least), MAXIMUM(one.most, other.most)};
}

struct key_span keys_span(struct key_layout layout, const char *array, size_t count)
{
    return WITH_KEY(layout, keys_span_as, array, count);
}

static ALWAYS_INLINE size_t key_digit_of(struct key_layout layout, struct key_digit digit,
                                         const char *element)
{
    return (key_ordinal(layout, element) - digit.least) >> digit.shift & digit.mask;
}

static ALWAYS_INLINE void keys_tally_as(struct key_layout layout, const char *at, size_t count,
                                        struct key_digit digit, size_t *counts)
{
#pragma GCC unroll 2
    for (const char *end = at + count * layout.size; at < end; at += layout.size)
        counts[key_digit_of(layout, digit, at)]++;
}

void keys_tally(struct key_layout layout, const char *array, size_t count, struct key_digit digit,
                size_t *counts)
{
    WITH_KEY(layout, keys_tally_as, array, count, digit, counts);
}

static ALWAYS_INLINE void keys_scatter_sized(struct key_layout layout, const char *at, char *to,
                                             size_t count, struct key_digit digit, size_t *places,
                                             size_t size)
{
#pragma GCC unroll 2
    for (const char *end = at + count * size; at < end; at += size) {
        char *place = to + places[key_digit_of(layout, digit, at)]++ * size;
        /* There are too many buckets for the processor to follow. */
        PREFETCH((const void *)((uintptr_t)place + CACHE_LINE));
        memcpy(place, at, size);
    }
}

static ALWAYS_INLINE void keys_scatter_as(struct key_layout layout, const char *from, char *to,
                                          size_t count, struct key_digit digit, size_t *places)
{
    WITH_SIZE(layout.size, keys_scatter_sized, layout, from, to, count, digit, places);
}

void keys_scatter(struct key_layout layout, const char *from, char *to, size_t count,
                  struct key_digit digit, size_t *places)
{
    WITH_KEY(layout, keys_scatter_as, from, to, count, digit, places);
}

/* Moves an element back past `passed` others. */
static ALWAYS_INLINE void keys_rotate(char *element, size_t passed, size_t size)
{
    char held[SORT_LARGEST_DIRECT];
    memcpy(held, element, size);
    /* It is nearly always one, which then needs no call. */
    if (passed == 1)
        memcpy(element, element - size, size);
    else
        memmove(element - (passed - 1) * size, element - passed * size, passed * size);
    memcpy(element - passed * size, held, size);
}

static ALWAYS_INLINE size_t keys_insert_as(struct key_layout layout, char *array, size_t sorted,
                                           size_t count)
{
    uint64_t most = key_ordinal(layout, array + (sorted - 1) * layout.size);
    for (; sorted < count; sorted++) {
        char *element = array + sorted * layout.size;
        uint64_t own = key_ordinal(layout, element);
        if (LIKELY(own >= most)) {
            most = own;
            continue;
        }
        size_t passed = 1;
        while (passed < sorted && key_ordinal(layout, element - (passed + 1) * layout.size) > own) {
            if (++passed == KEYS_MOST_PASSED)
                return sorted;
        }
        WITH_SIZE(layout.size, keys_rotate, element, passed);
    }
    return count;
}

size_t keys_insert(struct key_layout layout, char *array, size_t sorted, size_t count)
{
    return WITH_KEY(layout, keys_insert_as, array, sorted, count);
}
