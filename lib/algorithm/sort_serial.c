/* sort_serial.c: the one-thread kernels of weir_sort.
 *
 * A merge of random keys that branches on each comparison mispredicts half the time. One that
 * does not must wait for each comparison before it can load the next keys. So these merges never
 * branch on a result, and work from both ends at once: the processor overlaps the two chains. */
#include "algorithm/sort.h"

#include "platform/select.h"

#include <string.h>

int sort_compare_pointed(const void *a, const void *b, void *arg)
{
    const struct weir_order_ *order = arg;
    return order->compare(*(char *const *)a, *(char *const *)b, order->arg);
}

/* Every function that takes `size` is inlined, so that for the common sizes a move is one load and
 * one store. They take the order by value, to show that the comparator cannot change it. */

/* Moves `bytes` from each end of a merge, which needs no bounds check if neither run is shorter.
 * Returns what is left. If the elements are pointers, it fetches what they point at in good time.
 */
static ALWAYS_INLINE struct weir_merge_ merge_ends(struct weir_order_ order,
                                                   struct weir_merge_ merge, size_t bytes,
                                                   bool are_pointers, ptrdiff_t size)
{
    const ptrdiff_t ahead = BLOCK_PREFETCH_DISTANCE * size;
    const char *left = merge.left, *left_last = merge.left_end - size;
    const char *right = merge.right, *right_last = merge.right_end - size;
    char *front = merge.out, *stop = front + bytes;
    char *back = front + (left_last - left) + (right_last - right) + size;

    do {
        if (are_pointers && stop - front > ahead) {
            PREFETCH(*(char *const *)(left + ahead));
            PREFETCH(*(char *const *)(right + ahead));
            PREFETCH(*(char *const *)(left_last - ahead));
            PREFETCH(*(char *const *)(right_last - ahead));
        }
        int sign = order.compare(left, right, order.arg);
        memcpy(front, select_and_step(sign, &left, &right, size), size);
        sign = order.compare(left_last, right_last, order.arg);
        memcpy(back, select_and_step(sign, &right_last, &left_last, -size), size);
        front += size;
        back -= size;
    } while (front < stop);
    return (struct weir_merge_){left, left_last + size, right, right_last + size, stop};
}

/* Out of line, so that the loop has every register that survives a call. */
static NOINLINE struct weir_merge_ merge_round(struct weir_order_ order, struct weir_merge_ merge,
                                               size_t bytes)
{
    if (order.compare == sort_compare_pointed)
        return merge_ends(order, merge, bytes, true, sizeof(char *));
    return WITH_SIZE(order.size, merge_ends, order, merge, bytes, false);
}

static void sort_merge_serial(struct weir_order_ order, struct weir_merge_ merge)
{
    while (merge.left < merge.left_end && merge.right < merge.right_end) {
        size_t shorter = MINIMUM(merge.left_end - merge.left, merge.right_end - merge.right);
        struct weir_merge_ rest = merge_round(order, merge, shorter);

        /* Both ends took the same element, so the comparator contradicts itself. Any order will do
         * then: forget this round. */
        if (UNLIKELY(rest.left > rest.left_end || rest.right > rest.right_end))
            break;
        merge = rest;
    }
    memcpy(merge.out, merge.left, merge.left_end - merge.left);
    memcpy(merge.out + (merge.left_end - merge.left), merge.right, merge.right_end - merge.right);
}

/* `to` may equal `from`. */
static ALWAYS_INLINE void sort_pairs(struct weir_order_ order, const char *from, char *to,
                                     size_t bytes, size_t size)
{
    char second[SORT_LARGEST_DIRECT];
    size_t at = 0;

    for (; at + size < bytes; at += 2 * size) {
        const char *a = from + at, *b = a + size;
        size_t swap = select_and_step(order.compare(a, b, order.arg), &a, &b, 0) - (from + at);
        memcpy(second, from + at + size - swap, size);
        memmove(to + at, from + at + swap, size);
        memcpy(to + at + size, second, size);
    }
    if (at < bytes)
        memmove(to + at, from + at, size);
}

/* Merges each run of `width` bytes with the next. */
static ALWAYS_INLINE void sort_pass(struct weir_order_ order, const char *from, char *to,
                                    size_t bytes, size_t width, size_t size)
{
    const char *end = from + bytes;

    /* The two ends of an even merge meet exactly, unless the comparator contradicts itself. */
    for (; (size_t)(end - from) >= 2 * width; from += 2 * width, to += 2 * width) {
        struct weir_merge_ merge = {from, from + width, from + width, from + 2 * width, to};
        merge = merge_ends(order, merge, width, false, size);
        if (UNLIKELY(merge.left != merge.left_end))
            memcpy(to, from, 2 * width);
    }
    const char *middle = from + MINIMUM(width, (size_t)(end - from));
    sort_merge_serial(order, (struct weir_merge_){from, middle, middle, end, to});
}

static ALWAYS_INLINE void sort_sized(struct weir_order_ order, char *array, char *scratch,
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
        sort_pass(order, from, to, bytes, width, size);
        from = to;
    }
}

static void kernel_sort(const struct weir_order_ *order, char *array, char *scratch, size_t bytes,
                        char *target)
{
    WITH_SIZE(order->size, sort_sized, *order, array, scratch, bytes, target);
}

static void kernel_merge(const struct weir_order_ *order, const struct weir_merge_ *runs)
{
    sort_merge_serial(*order, *runs);
}

static bool kernel_is_run(const struct weir_order_ *order, const char *array, size_t bytes,
                          bool falls)
{
    const struct weir_order_ own = *order;
    for (size_t at = own.size; at < bytes; at += own.size) {
        if (sort_in_order(&own, array + at - own.size, array + at) == falls)
            return false;
    }
    return true;
}

/* Each round takes one step of every element's binary search, so no call waits for the last. */
static void kernel_label(const struct weir_order_ *order, const char *array, size_t count,
                         const char *splitters, size_t ways, unsigned char *labels)
{
    const struct weir_order_ own = *order;
    memset(labels, 0, count);
    for (size_t step = ways / 2; step > 0; step /= 2) {
        const char *middles = splitters + (step - 1) * own.size, *element = array;
        for (unsigned char *label = labels; label < labels + count; label++, element += own.size)
            *label += step * !sort_in_order(&own, element, middles + *label * own.size);
    }
    for (unsigned char *label = labels; label < labels + count; label++, array += own.size)
        *label = 2 * *label + sort_in_order(&own, splitters + *label * own.size, array);
}

const struct weir_sort_kernels_ sort_kernels = {kernel_is_run, kernel_sort, kernel_merge,
                                                kernel_label};
