/* sort.h: what the parts of weir_sort share. No function here trusts the comparator: whatever it
 * answers, the output is a permutation of the input and no other memory is touched. */
#ifndef ALGORITHM_SORT_H
#define ALGORITHM_SORT_H

#include <stdbool.h>
#include <stddef.h>

/* Larger elements are sorted through pointers to them. */
enum { SORT_LARGEST_DIRECT = 128 };

struct sort_order {
    int (*compare)(const void *a, const void *b, void *arg);
    void *arg;
    size_t size;
};

/* Two sorted runs, and room for both that overlaps neither. Equal elements leave the left first. */
struct sort_merge {
    const char *left, *left_end;
    const char *right, *right_end;
    char *out;
};

static inline bool sort_in_order(const struct sort_order *order, const char *a, const char *b)
{
    return order->compare(a, b, order->arg) <= 0;
}

/* ---- sort_serial.c ---- */

void sort_merge_serial(struct sort_order order, struct sort_merge merge);
/* Sorts `bytes` of elements into target, which is either array or scratch. Overwrites both. */
void sort_serial(const struct sort_order *order, char *array, char *scratch, size_t bytes,
                 const char *target);

/* ---- sort_parallel.c ---- */

/* Returns 0, -ENOMEM or -ECANCELED. */
int sort_parallel(const struct sort_order *order, char *array, size_t count);

#endif
