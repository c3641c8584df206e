/* block.c: each thread's blocks, and the depot where they trade batches. */
#include "base/block.h"

#include "base/thread.h"
#include "platform/lock.h"

#include <stdlib.h>

/* Enough for a full pool of the default capacity. The rest go back to malloc. */
enum { DEPOT_MOST_BATCHES = 256, BLOCK_ALIGNMENT = 64, BLOCK_PREFETCH_DISTANCE = 4 };

static struct {
    OWN_CACHE_LINE struct lock lock;
    struct block_batch *full, *empty;
    size_t full_count;
} depot;

static struct block_batch *batch_pop(struct block_batch **stack)
{
    struct block_batch *batch = *stack;
    if (batch)
        *stack = batch->next;
    return batch;
}

static void batch_push(struct block_batch **stack, struct block_batch *batch)
{
    batch->next = *stack;
    *stack = batch;
}

static void batch_drain(struct block_batch *batch)
{
    while (batch && batch->count > 0)
        free(batch->blocks[--batch->count]);
}

static void cache_swap_batches(struct block_cache *cache)
{
    struct block_batch *reserve = cache->reserve;
    cache->reserve = cache->current;
    cache->current = reserve;
}

/* A sanitizer must see each block come and go. */
static struct block_cache *usable_cache(void)
{
    struct thread *thread = asan_is_present() || tsan_is_present() ? NULL : thread_self();
    return thread ? &thread->blocks : NULL;
}

static bool cache_refill(struct block_cache *cache)
{
    cache_swap_batches(cache);
    if (cache->current && cache->current->count > 0)
        return true;
    lock_acquire(&depot.lock);
    struct block_batch *full = batch_pop(&depot.full);
    if (full) {
        depot.full_count--;
        if (cache->current)
            batch_push(&depot.empty, cache->current);
        cache->current = full;
    }
    lock_release(&depot.lock);
    return full != NULL;
}

static bool cache_make_room(struct block_cache *cache)
{
    cache_swap_batches(cache);
    if (cache->current && cache->current->count < BLOCK_BATCH)
        return true;
    lock_acquire(&depot.lock);
    if (cache->current && depot.full_count < DEPOT_MOST_BATCHES) {
        depot.full_count++;
        batch_push(&depot.full, cache->current);
        cache->current = NULL;
    }
    if (!cache->current)
        cache->current = batch_pop(&depot.empty);
    lock_release(&depot.lock);
    batch_drain(cache->current);
    if (!cache->current)
        cache->current = calloc(1, sizeof *cache->current);
    return cache->current != NULL;
}

static ALWAYS_INLINE void *batch_take(struct block_batch *batch)
{
    size_t index = --batch->count;
    /* The block may last have been written on another core. */
    if (index >= BLOCK_PREFETCH_DISTANCE) {
        char *later = batch->blocks[index - BLOCK_PREFETCH_DISTANCE];
        PREFETCH_TO_WRITE(later);
        PREFETCH_TO_WRITE(later + BLOCK_ALIGNMENT);
    }
    return batch->blocks[index];
}

static NOINLINE void *block_allocate_slowly(void)
{
    struct block_cache *cache = usable_cache();
    if (cache && cache_refill(cache))
        return batch_take(cache->current);
    return aligned_alloc(BLOCK_ALIGNMENT, BLOCK_SIZE);
}

void *block_allocate(void)
{
    struct block_batch *batch = current_thread ? current_thread->blocks.current : NULL;
    return LIKELY(batch && batch->count > 0) ? batch_take(batch) : block_allocate_slowly();
}

static NOINLINE void block_free_slowly(void *block)
{
    struct block_cache *cache = usable_cache();
    if (cache && cache_make_room(cache))
        cache->current->blocks[cache->current->count++] = block;
    else
        free(block);
}

void block_free(void *block)
{
    struct block_batch *batch = current_thread ? current_thread->blocks.current : NULL;
    if (LIKELY(batch && batch->count < BLOCK_BATCH))
        batch->blocks[batch->count++] = block;
    else
        block_free_slowly(block);
}

void block_cache_clear(struct block_cache *cache)
{
    batch_drain(cache->current);
    batch_drain(cache->reserve);
    free(cache->current);
    free(cache->reserve);
    cache->current = cache->reserve = NULL;
}

void blocks_before_fork(void)
{
    lock_acquire(&depot.lock);
}

void blocks_after_fork(void)
{
    lock_release(&depot.lock);
}
