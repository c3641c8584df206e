/* slab.h: where blocks come from, and how their memory returns to the system without a timer.
 *
 * A slab is one mapping, for blocks of one size class. It is cut into spans of one page, or of one
 * block if that is larger. Each class keeps a fixed amount of empty spans for reuse. Any more are
 * given back as they empty, so a block that outlives a burst keeps only its own page resident. */
#ifndef BASE_SLAB_H
#define BASE_SLAB_H

#include <stddef.h>

/* The blocks of size class `n` have BLOCK_SIZE << n bytes. */
enum { BLOCK_SHIFT = 7, BLOCK_SIZE = 1 << BLOCK_SHIFT };

/* Returns how many it stored, which is fewer than `count` only if memory is short. */
size_t slabs_take(unsigned size_class, void **blocks, size_t count);
void slabs_give(unsigned size_class, void *const *blocks, size_t count);
/* The address space that all slabs take up now. */
size_t slabs_mapped_bytes(void);

void slabs_before_fork(void);
void slabs_after_fork(void);

#endif
