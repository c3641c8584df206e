/* weir/sort_kernels.h: how weir::sort gives the library inner loops that have its comparator
 * inlined. None of this is for programs to use. Include <weir.h>.
 *
 * No kernel trusts the comparator: whatever it answers, the output is a permutation of the input,
 * and no other memory is touched. */
#ifndef WEIR_SORT_KERNELS_H
#define WEIR_SORT_KERNELS_H

struct weir_order_ {
    int (*compare)(const void *a, const void *b, void *arg); /* positive if `a` goes after `b` */
    void *arg;
    size_t size;
};

/* Two sorted runs, and room for both that overlaps neither. Equal elements leave the left first. */
struct weir_merge_ {
    const char *left, *left_end;
    const char *right, *right_end;
    char *out;
};

struct weir_sort_kernels_ {
    /* Whether each element goes after the next, or else none does. */
    bool (*is_run)(const struct weir_order_ *order, const char *array, size_t bytes, bool falls);
    /* Sorts the array into `target`, which is either `array` or `scratch`. Overwrites both. */
    void (*sort)(const struct weir_order_ *order, char *array, char *scratch, size_t bytes,
                 char *target);
    void (*merge)(const struct weir_order_ *order, const struct weir_merge_ *runs);
    /* Labels each element with twice the number of splitters that it goes after, and one more if
     * the next does not go after it. There are `ways`, a power of two; the last only repeats the
     * one before. */
    void (*label)(const struct weir_order_ *order, const char *array, size_t count,
                  const char *splitters, size_t ways, unsigned char *labels);
};

int weir_sort_with_(void *base, size_t count, const struct weir_order_ *order,
                    const struct weir_sort_kernels_ *kernels);

#endif
