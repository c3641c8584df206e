/* block.h: fixed-size blocks for tasks and scopes. They are often freed by another thread than
 * took them, which malloc does slowly, so each thread keeps some and trades them in batches. */
#ifndef BASE_BLOCK_H
#define BASE_BLOCK_H

#include <stddef.h>

enum { BLOCK_SIZE = 128, BLOCK_BATCH = 64 };

struct block_batch {
    struct block_batch *next;
    size_t count;
    void *blocks[BLOCK_BATCH];
};

/* With two batches, a thread at the edge of one does not trade on every call. */
struct block_cache {
    struct block_batch *current, *reserve;
};

/* NULL if memory is short. The contents are undefined. */
void *block_allocate(void);
void block_free(void *block);

void block_cache_clear(struct block_cache *cache);
void blocks_before_fork(void);
void blocks_after_fork(void);

#endif
