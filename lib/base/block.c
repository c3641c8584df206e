/* block.c: each thread's cache of blocks. */
#include "base/block.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

/* A sanitizer must see each block come and go, so it gets them all from malloc. */
static bool blocks_are_watched(void)
{
    return asan_is_present() || tsan_is_present() || lsan_is_present();
}

/* The second class has half the batch of the first, and all the rest have a quarter. With less, a
 * stream of large tasks would queue for the slabs' lock. */
static ALWAYS_INLINE unsigned cache_batch(unsigned size_class)
{
    return BLOCK_BATCH >> MINIMUM(size_class, 2U);
}

static ALWAYS_INLINE void **cache_entries(struct block_cache *cache, unsigned size_class)
{
    return &cache->blocks[size_class < 2 ? 2 * BLOCK_BATCH * size_class
                                         : BLOCK_BATCH / 2 * (size_class + 4)];
}

/* The calling thread's cache, or NULL if blocks of this class must go straight to the slabs. */
static struct block_cache *cache_prepare(unsigned size_class)
{
    unsigned batch = size_class < CACHED_CLASSES ? cache_batch(size_class) : 0;
    struct thread *thread = batch > 0 ? thread_self() : NULL;
    if (!thread)
        return NULL;
    thread->blocks.stocks[size_class].room = 2 * batch;
    return &thread->blocks;
}

/* A block may last have been written on another core, so it is prefetched this many takes before
 * it is taken. A cache is refilled while it still has that many, so that none goes without. */
static ALWAYS_INLINE unsigned cache_lookahead(unsigned size_class)
{
    return MINIMUM((unsigned)BLOCK_PREFETCH_DISTANCE, cache_batch(size_class) / 2);
}

/* The cache must have more than its lookahead. */
static ALWAYS_INLINE void *cache_take(struct block_cache *cache, unsigned size_class, size_t size)
{
    void **entries = cache_entries(cache, size_class);
    size_t index = --cache->stocks[size_class].count;
    char *later = entries[index - cache_lookahead(size_class)];
    PREFETCH_TO_WRITE(later);
    PREFETCH_TO_WRITE(later + CACHE_LINE);
    for (size_t offset = BLOCK_SIZE; offset < size; offset += CACHE_LINE)
        PREFETCH_TO_WRITE(later + offset);
    return entries[index];
}

/* The new blocks go below those that have been prefetched, and are shuffled. If tasks lay in the
 * order of their spawns, the hardware prefetcher of a worker close behind the spawner would keep
 * taking the lines that the spawner is about to write. */
static void cache_refill(struct block_cache *cache, unsigned size_class)
{
    struct block_stock *stock = &cache->stocks[size_class];
    void **entries = cache_entries(cache, size_class), *fresh[BLOCK_BATCH];
    size_t batch = stock->room / 2, taken = slabs_take(size_class, fresh, batch);
    memmove(entries + taken, entries, stock->count * sizeof *entries);
    stock->count += (unsigned)taken;
    if (taken < batch) {
        memcpy(entries, fresh, taken * sizeof *entries);
        return;
    }
    /* The triangular numbers reach each index below a power of two once. */
    for (size_t index = 0, source = 0; index < batch; source += ++index)
        entries[index] = fresh[source & (batch - 1)];
}

static NOINLINE void *block_allocate_slowly(size_t size, unsigned size_class)
{
    if (blocks_are_watched())
        return malloc(size);
    struct block_cache *cache = cache_prepare(size_class);
    if (!cache) {
        void *block;
        return slabs_take(size_class, &block, 1) ? block : NULL;
    }
    struct block_stock *stock = &cache->stocks[size_class];
    if (stock->count <= cache_lookahead(size_class))
        cache_refill(cache, size_class);
    if (stock->count > cache_lookahead(size_class))
        return cache_take(cache, size_class, size);
    return stock->count > 0 ? cache_entries(cache, size_class)[--stock->count] : NULL;
}

static NOINLINE void block_free_slowly(void *block, unsigned size_class)
{
    if (blocks_are_watched()) {
        free(block);
        return;
    }
    struct block_cache *cache = cache_prepare(size_class);
    if (!cache) {
        slabs_give(size_class, &block, 1);
        return;
    }
    struct block_stock *stock = &cache->stocks[size_class];
    void **entries = cache_entries(cache, size_class);
    if (stock->count == stock->room) {
        /* The older batch goes, since the newer one is more likely to be in the CPU's cache. */
        stock->count /= 2;
        slabs_give(size_class, entries, stock->count);
        memcpy(entries, entries + stock->count, stock->count * sizeof *entries);
    }
    entries[stock->count++] = block;
}

static ALWAYS_INLINE void *block_take(size_t size)
{
    unsigned size_class = block_class_for(size);
    struct thread *thread = current_thread;
    if (LIKELY(thread && size_class < CACHED_CLASSES &&
               thread->blocks.stocks[size_class].count > cache_lookahead(size_class)))
        return cache_take(&thread->blocks, size_class, size);
    return block_allocate_slowly(size, size_class);
}

static ALWAYS_INLINE void block_put(void *block, unsigned size_class)
{
    struct thread *thread = current_thread;
    struct block_stock *stock =
        thread && size_class < CACHED_CLASSES ? &thread->blocks.stocks[size_class] : NULL;
    if (LIKELY(stock && stock->count < stock->room))
        cache_entries(&thread->blocks, size_class)[stock->count++] = block;
    else
        block_free_slowly(block, size_class);
}

void *block_allocate(void)
{
    return block_take(BLOCK_SIZE);
}

void block_free(void *block)
{
    block_put(block, 0);
}

void *block_allocate_sized(size_t size)
{
    return block_take(size);
}

void block_free_in_class(void *block, unsigned size_class)
{
    block_put(block, size_class);
}

void *weir_block_allocate_(size_t size)
{
    return block_take(size);
}

void weir_block_free_(void *block, size_t size)
{
    block_put(block, block_class_for(size));
}

void block_cache_clear(struct block_cache *cache)
{
    for (unsigned size_class = 0; size_class < CACHED_CLASSES; size_class++) {
        struct block_stock *stock = &cache->stocks[size_class];
        if (stock->count > 0)
            slabs_give(size_class, cache_entries(cache, size_class), stock->count);
        stock->count = 0;
    }
}
