/* sort.h: what the parts of weir_sort and weir_sort_by_key share.
 *
 * Both sort between the array and a scratch buffer of its size. A piece has all its elements on one
 * side, at the piece's own offset. A step that changes sides only reads its source, so a sort that
 * is cancelled has at most one copy of each element left to make. */
#ifndef ALGORITHM_SORT_H
#define ALGORITHM_SORT_H

#include "platform/compiler.h"

#include <string.h>
#include <weir.h>

/* Its leaves have two elements. */
enum { SORT_SMALLEST_JOB = 2 * SORT_LEAF_DEPTH };

/* One sort by comparisons. */
struct sorter {
    struct weir_order_ order;
    const struct weir_sort_kernels_ *kernels;
    size_t job_size; /* about the most comparisons that are not worth sharing; a power of two */
};

static inline bool sort_in_order(const struct weir_order_ *order, const char *a, const char *b)
{
    return order->compare(a, b, order->arg) <= 0;
}

/* Calls an inlined function with the size as its last argument. For the common sizes that is a
 * constant, so that a move is one load and one store. */
#define WITH_SIZE(size, function, ...)                                                             \
    ((size) == 4    ? function(__VA_ARGS__, 4)                                                     \
     : (size) == 8  ? function(__VA_ARGS__, 8)                                                     \
     : (size) == 16 ? function(__VA_ARGS__, 16)                                                    \
                    : function(__VA_ARGS__, size))

/* sort_serial.c: the kernels for a comparator that is only a pointer. */
extern const struct weir_sort_kernels_ sort_kernels;
/* For an array of pointers. `arg` is the order of what they point at. */
int sort_compare_pointed(const void *a, const void *b, void *arg);

/* All of these return 0, -ENOMEM or -ECANCELED, with the elements in the array. */

/* sort_merge.c */
int sort_by_merging(const struct sorter *sorter, char *array, char *scratch, size_t count);
/* sort_split.c: the same, but first it splits the array by the keys that are common in it. */
int sort_by_splitting(const struct sorter *sorter, char *array, char *scratch, size_t count);
/* sort_survey.c: the same, but first it sets the job size, and looks for the case below. */
int sort_by_comparing(struct sorter *sorter, char *array, char *scratch, size_t count);

/* Sorts two or more elements that are in order, or strictly in reverse. Else it moves none. */
enum { SORT_NOT_A_RUN = 1 };
int sort_if_run(const struct sorter *sorter, char *array, size_t count);

#endif
