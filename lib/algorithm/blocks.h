/* blocks.h: the parallel passes over an array that sorts are made of. They fork, so they cannot
 * fail, and cancellation skips none of their parts unless the part itself asks. */
#ifndef ALGORITHM_BLOCKS_H
#define ALGORITHM_BLOCKS_H

#include <stddef.h>

typedef int block_fn(size_t begin, size_t end, void *arg);

/* Calls `fn` on each block of `length` indices below `count`. Returns the leftmost failure. */
int blocks_visit(size_t count, size_t length, block_fn *fn, void *arg);
void blocks_copy(char *to, const char *from, size_t bytes);
/* `size` is at most SORT_LARGEST_DIRECT. */
void blocks_reverse(char *array, size_t count, size_t size);

/* Moves elements into buckets, and keeps their order within each. */
struct distribution {
    size_t count, buckets, block_length;
    /* Adds each of these elements to its bucket's count. */
    void (*tally)(size_t begin, size_t end, size_t *counts, void *arg);
    /* Copies each of them to its bucket's place, which it advances. */
    void (*scatter)(size_t begin, size_t end, size_t *places, void *arg);
    /* Gets each bucket that is not empty, once all are full. */
    int (*finish)(size_t bucket, size_t begin, size_t end, void *arg);
    /* Runs in place of all of those if the distribution is cancelled, or has no memory. Optional.
     */
    void (*abandon)(void *arg);
    void *arg;
};

/* Returns 0, -ENOMEM, -ECANCELED or a failure of `finish`. */
int distribution_run(const struct distribution *distribution);

#endif
