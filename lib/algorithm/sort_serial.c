/* sort_serial.c: the one-thread kernels of weir_sort.
 *
 * A merge of random keys that branches on each comparison mispredicts half the time. One that
 * does not must wait for each comparison before it can load the next keys. So these merges never
 * branch on a result, and work from both ends at once: the processor overlaps the two chains. */
#include "algorithm/sort.h"

#include "platform/compiler.h"

#include <stdint.h>
#include <string.h>

/* Every function that takes `size` is inlined, so that for the common sizes a move is one load and
 * one store. They take the order by value, to show that the comparator cannot change it. */

/* -1 if a belongs after b, else 0. Compilers turn a conditional here into a branch. */
static ALWAYS_INLINE ptrdiff_t sort_after_mask(struct sort_order order, const char *a,
                                               const char *b)
{
    return (ptrdiff_t)(-(int64_t)order.compare(a, b, order.arg) >> 63);
}

static ALWAYS_INLINE void merge_take_least(struct sort_order order, struct sort_merge *merge,
                                           char *out, ptrdiff_t size)
{
    ptrdiff_t after = sort_after_mask(order, merge->left, merge->right);

    memcpy(out, merge->left + ((merge->right - merge->left) & after), size);
    merge->left += size + size * after;
    merge->right += size & after;
}

static ALWAYS_INLINE void merge_take_greatest(struct sort_order order, struct sort_merge *merge,
                                              char *out, ptrdiff_t size)
{
    ptrdiff_t after = sort_after_mask(order, merge->left_end - size, merge->right_end - size);

    memcpy(out, merge->right_end + ((merge->left_end - merge->right_end) & after) - size, size);
    merge->left_end += size * after;
    merge->right_end += (size & after) - size;
}

static ALWAYS_INLINE void merge_sized(struct sort_order order, struct sort_merge merge, size_t size)
{
    while (merge.left < merge.left_end && merge.right < merge.right_end) {
        /* An end that takes no more than the shorter run holds needs no bounds check. */
        size_t left = merge.left_end - merge.left, right = merge.right_end - merge.right;
        char *stop = merge.out + MINIMUM(left, right), *back = merge.out + left + right;
        struct sort_merge rest = merge;

        do {
            merge_take_least(order, &rest, rest.out, size);
            rest.out += size;
            back -= size;
            merge_take_greatest(order, &rest, back, size);
        } while (rest.out < stop);

        /* Both ends took the same element, so the comparator contradicts itself. Any order will do
         * then: forget this round. */
        if (UNLIKELY(rest.left > rest.left_end || rest.right > rest.right_end))
            break;
        if (rest.out == back)
            return;
        merge = rest;
    }
    memcpy(merge.out, merge.left, merge.left_end - merge.left);
    memcpy(merge.out + (merge.left_end - merge.left), merge.right, merge.right_end - merge.right);
}

/* `to` may equal `from`. */
static ALWAYS_INLINE void sort_pairs(struct sort_order order, const char *from, char *to,
                                     size_t bytes, size_t size)
{
    char second[SORT_LARGEST_DIRECT];
    size_t at = 0;

    for (; at + size < bytes; at += 2 * size) {
        size_t swap = size & sort_after_mask(order, from + at, from + at + size);
        memcpy(second, from + at + size - swap, size);
        memmove(to + at, from + at + swap, size);
        memcpy(to + at + size, second, size);
    }
    if (at < bytes)
        memmove(to + at, from + at, size);
}

static ALWAYS_INLINE void sort_sized(struct sort_order order, char *array, char *scratch,
                                     size_t bytes, const char *target, size_t size)
{
    /* Each pass of merges changes sides. Put the pairs where the last pass will end on target. */
    bool start_in_array = target == array;
    for (size_t width = 2 * size; width < bytes; width *= 2)
        start_in_array = !start_in_array;
    char *from = start_in_array ? array : scratch;

    sort_pairs(order, array, from, bytes, size);
    for (size_t width = 2 * size; width < bytes; width *= 2) {
        char *to = from == array ? scratch : array;
        for (size_t at = 0; at < bytes; at += 2 * width) {
            const char *middle = from + MINIMUM(at + width, bytes);
            const char *end = from + MINIMUM(at + 2 * width, bytes);
            merge_sized(order, (struct sort_merge){from + at, middle, middle, end, to + at}, size);
        }
        from = to;
    }
}

void sort_merge_serial(const struct sort_order *order, const struct sort_merge *merge)
{
    if (order->size == 4)
        merge_sized(*order, *merge, 4);
    else if (order->size == 8)
        merge_sized(*order, *merge, 8);
    else if (order->size == 16)
        merge_sized(*order, *merge, 16);
    else
        merge_sized(*order, *merge, order->size);
}

void sort_serial(const struct sort_order *order, char *array, char *scratch, size_t bytes,
                 const char *target)
{
    if (order->size == 4)
        sort_sized(*order, array, scratch, bytes, target, 4);
    else if (order->size == 8)
        sort_sized(*order, array, scratch, bytes, target, 8);
    else if (order->size == 16)
        sort_sized(*order, array, scratch, bytes, target, 16);
    else
        sort_sized(*order, array, scratch, bytes, target, order->size);
}
