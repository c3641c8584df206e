/* block.h: memory for tasks, and for all else that a burst of tasks makes many of. It is often
 * freed by another thread than took it, which malloc does slowly, and malloc seldom gives it back
 * to the system. So each thread keeps some blocks, and trades them with the slabs in batches. */
#ifndef BASE_BLOCK_H
#define BASE_BLOCK_H

#include "base/slab.h"
#include "platform/tuning.h"

/* It has room for two batches of each class, so that a thread at the edge of one does not trade
 * on every call. Zeroed is empty. */
enum { BLOCK_BATCH = 1 << CACHED_CLASSES };

struct block_cache {
    struct block_stock {
        unsigned count, room;
    } stocks[CACHED_CLASSES];
    void *blocks[BLOCK_BATCH / 2 * (CACHED_CLASSES + 4)];
};

/* The smallest class that holds `size` bytes. */
static inline unsigned block_class_for(size_t size)
{
    return size <= BLOCK_SIZE ? 0 : 64 - (unsigned)__builtin_clzll(size - 1) - BLOCK_SHIFT;
}

/* BLOCK_SIZE bytes with undefined contents, or NULL if memory is short. */
void *block_allocate(void);
void block_free(void *block);
/* The same for any size. Free it with the class for that size. */
void *block_allocate_sized(size_t size);
void block_free_in_class(void *block, unsigned size_class);

void block_cache_clear(struct block_cache *cache);

#endif
