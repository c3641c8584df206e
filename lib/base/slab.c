/* slab.c: the spans of each size class. A block's state is a bit in its slab's header, so a free
 * block is never touched. */
#include "base/slab.h"

#include "platform/list.h"
#include "platform/lock.h"
#include "platform/pages.h"

#include <stdint.h>

enum {
    SLAB_SIZE = 1 << SLAB_SHIFT,
    /* A slab holds at least eight spans. A larger block is a mapping of its own. */
    SLAB_CLASSES = SLAB_SHIFT - 3 - BLOCK_SHIFT + 1
};

struct slab_span {
    struct link link;
    uint32_t free_blocks; /* a bit for each */
    bool is_resident;
};

/* It lies in the slab's first spans, which hold no blocks. */
struct block_slab {
    size_t resident_spans;
    struct slab_span spans[];
};

/* All the slabs of one size class. */
struct slab_heap {
    OWN_CACHE_LINE struct lock lock;
    /* A span is in one of these lists, unless all its blocks are in use. */
    struct list partial, empty, discarded;
    size_t empty_spans, slabs;
};

/* What follows from a size class. */
struct slab_shape {
    unsigned block_shift, span_shift;
    uint32_t all_blocks;
    size_t first_span, span_count;
};

static struct slab_heap slab_heaps[SLAB_CLASSES];

static struct slab_shape slab_shape_of(unsigned size_class)
{
    struct slab_shape shape = {.block_shift = BLOCK_SHIFT + size_class};
    shape.span_shift = MAXIMUM(shape.block_shift, (unsigned)SMALL_PAGE_SHIFT);
    shape.all_blocks = UINT32_MAX >> (32 - (1U << (shape.span_shift - shape.block_shift)));
    shape.span_count = (size_t)SLAB_SIZE >> shape.span_shift;
    size_t header = sizeof(struct block_slab) + shape.span_count * sizeof(struct slab_span);
    shape.first_span = ((header - 1) >> shape.span_shift) + 1;
    return shape;
}

/* For a block, or for anything in the header. */
static struct block_slab *slab_of(void *address)
{
    return (void *)((char *)address - (uintptr_t)address % SLAB_SIZE);
}

static struct slab_span *slab_span_of_link(struct link *link)
{
    return CONTAINER_OF(link, struct slab_span, link);
}

static COLD bool slab_map(struct slab_heap *heap, const struct slab_shape *shape)
{
    struct block_slab *slab = pages_map(SLAB_SIZE, SLAB_SIZE);
    if (!slab)
        return false;
    heap->slabs++;
    for (size_t index = shape->first_span; index < shape->span_count; index++) {
        slab->spans[index].free_blocks = shape->all_blocks;
        list_append(&heap->discarded, &slab->spans[index].link);
    }
    return true;
}

static void slab_unmap(struct slab_heap *heap, const struct slab_shape *shape,
                       struct block_slab *slab)
{
    for (size_t index = shape->first_span; index < shape->span_count; index++)
        list_remove(&heap->discarded, &slab->spans[index].link);
    heap->slabs--;
    pages_unmap(slab, SLAB_SIZE);
}

/* Returns a span of the `partial` list, or NULL. Using those first lets the others empty. */
static struct slab_span *slab_heap_next_span(struct slab_heap *heap, const struct slab_shape *shape)
{
    if (heap->partial.first)
        return slab_span_of_link(heap->partial.first);
    struct link *link = heap->empty.last;
    if (link) {
        list_remove(&heap->empty, link);
        heap->empty_spans--;
    } else if (heap->discarded.first || slab_map(heap, shape)) {
        link = list_take(&heap->discarded);
        slab_span_of_link(link)->is_resident = true;
        slab_of(link)->resident_spans++;
    } else {
        return NULL;
    }
    list_append(&heap->partial, link);
    return slab_span_of_link(link);
}

size_t slabs_take(unsigned size_class, void **blocks, size_t count)
{
    size_t taken = 0;
    if (size_class >= SLAB_CLASSES) {
        while (taken < count && (blocks[taken] = pages_map((size_t)BLOCK_SIZE << size_class, 1)))
            taken++;
        return taken;
    }
    struct slab_heap *heap = &slab_heaps[size_class];
    struct slab_shape shape = slab_shape_of(size_class);
    lock_acquire(&heap->lock);
    for (struct slab_span *span; taken < count && (span = slab_heap_next_span(heap, &shape));) {
        struct block_slab *slab = slab_of(span);
        char *start = (char *)slab + ((size_t)(span - slab->spans) << shape.span_shift);
        uint32_t left = span->free_blocks;
        for (; left && taken < count; left &= left - 1)
            blocks[taken++] = start + ((size_t)__builtin_ctz(left) << shape.block_shift);
        span->free_blocks = left;
        if (!left)
            list_remove(&heap->partial, &span->link);
    }
    lock_release(&heap->lock);
    return taken;
}

/* Moves the unused spans from `first` on to the `discarded` list. Returns where they end. */
static size_t slab_retire_run(struct slab_heap *heap, const struct slab_shape *shape,
                              struct block_slab *slab, size_t first)
{
    size_t end = first;
    for (; end < shape->span_count && slab->spans[end].free_blocks == shape->all_blocks; end++) {
        struct slab_span *span = &slab->spans[end];
        if (span->is_resident) {
            span->is_resident = false;
            slab->resident_spans--;
            heap->empty_spans--;
            list_remove(&heap->empty, &span->link);
            list_append(&heap->discarded, &span->link);
        }
    }
    return end;
}

/* Gives back all of a slab's empty spans, with one system call for each run of them. */
static COLD void slab_shrink(struct slab_heap *heap, const struct slab_shape *shape,
                             struct block_slab *slab)
{
    for (size_t first = shape->first_span, end; first < shape->span_count; first = end + 1) {
        size_t resident_before = slab->resident_spans;
        end = slab_retire_run(heap, shape, slab, first);
        if (slab->resident_spans == 0) {
            slab_unmap(heap, shape, slab);
            return;
        }
        if (slab->resident_spans < resident_before)
            pages_discard((char *)slab + (first << shape->span_shift), (end - first)
                                                                           << shape->span_shift);
    }
}

/* Frees the first block, and those that follow it in the same span. Returns the block after them.
 */
static ALWAYS_INLINE void *const *slab_heap_put(struct slab_heap *heap,
                                                const struct slab_shape *shape, void *const *block,
                                                void *const *end)
{
    uintptr_t span_size = (uintptr_t)1 << shape->span_shift;
    uintptr_t start = (uintptr_t)*block & -span_size;
    struct slab_span *span = &slab_of(*block)->spans[start % SLAB_SIZE >> shape->span_shift];
    uint32_t freed = 0;
    for (uintptr_t offset; block < end && (offset = (uintptr_t)*block - start) < span_size; block++)
        freed |= UINT32_C(1) << (offset >> shape->block_shift);
    if (!span->free_blocks)
        list_append(&heap->partial, &span->link);
    span->free_blocks |= freed;
    if (span->free_blocks == shape->all_blocks) {
        list_remove(&heap->partial, &span->link);
        list_append(&heap->empty, &span->link);
        heap->empty_spans++;
    }
    return block;
}

void slabs_give(unsigned size_class, void *const *blocks, size_t count)
{
    if (size_class >= SLAB_CLASSES) {
        for (size_t index = 0; index < count; index++)
            pages_unmap(blocks[index], (size_t)BLOCK_SIZE << size_class);
        return;
    }
    struct slab_heap *heap = &slab_heaps[size_class];
    struct slab_shape shape = slab_shape_of(size_class);
    lock_acquire(&heap->lock);
    for (void *const *block = blocks; block < blocks + count;)
        block = slab_heap_put(heap, &shape, block, blocks + count);
    while (heap->empty_spans > (size_t)EMPTY_BYTES_KEPT >> shape.span_shift)
        slab_shrink(heap, &shape, slab_of(heap->empty.first));
    lock_release(&heap->lock);
}

size_t slabs_mapped_bytes(void)
{
    size_t slabs = 0;
    for (struct slab_heap *heap = slab_heaps; heap < slab_heaps + SLAB_CLASSES; heap++) {
        lock_acquire(&heap->lock);
        slabs += heap->slabs;
        lock_release(&heap->lock);
    }
    return slabs * SLAB_SIZE;
}

void slabs_before_fork(void)
{
    for (size_t index = 0; index < SLAB_CLASSES; index++)
        lock_acquire(&slab_heaps[index].lock);
}

void slabs_after_fork(void)
{
    for (size_t index = 0; index < SLAB_CLASSES; index++)
        lock_release(&slab_heaps[index].lock);
}
