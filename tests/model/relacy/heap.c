/* heap.c: malloc and its kin. No address is used twice in a schedule, so use after free shows. */
#include "standins.h"

#include <stdio.h>
#include <string.h>

enum { GRANULE = 128, GRANULES = 1 << 16 };

static _Alignas(4096) char heap[GRANULES * GRANULE];
static size_t block_sizes[GRANULES], granules_used;
static bool is_freed[GRANULES];

static size_t granule_of(const void *address)
{
    return ((uintptr_t)address - (uintptr_t)heap) / GRANULE;
}

static size_t granules_for(size_t size)
{
    return size / GRANULE + 1;
}

void heap_reset(void)
{
    memset(is_freed, false, granules_used);
    granules_used = 0;
}

void *heap_allocate(size_t size)
{
    size_t first = granules_used;
    REQUIRE(granules_for(size) <= GRANULES - first);
    granules_used += granules_for(size);
    block_sizes[first] = size;
    return &heap[first * GRANULE];
}

void heap_check_live(const void *address, const void *code)
{
    static char message[64];
    if (granule_of(address) < GRANULES && is_freed[granule_of(address)]) {
        (void)snprintf(message, sizeof message, "use after free by code@%p", code);
        model_fail(message, MODEL_HERE);
    }
}

void *standin_malloc(size_t size)
{
    return heap_allocate(size);
}

void *standin_calloc(size_t count, size_t size)
{
    void *block = heap_allocate(count * size);
    model_access(block, count * size, true, CALLER);
    return memset(block, 0, count * size);
}

void *standin_aligned_alloc(size_t alignment, size_t size)
{
    REQUIRE(alignment <= GRANULE);
    return heap_allocate(size);
}

char *standin_strdup(const char *text)
{
    return memcpy(heap_allocate(strlen(text) + 1), text, strlen(text) + 1);
}

void standin_free(void *block)
{
    if (!block)
        return;
    size_t first = granule_of(block);
    REQUIRE(first < granules_used);
    model_access(block, block_sizes[first], true, CALLER);
    memset(&is_freed[first], true, granules_for(block_sizes[first]));
}

void *standin_realloc(void *block, size_t size)
{
    void *moved = heap_allocate(size);
    if (block) {
        size_t old_size = block_sizes[granule_of(block)];
        memcpy(moved, block, old_size < size ? old_size : size);
        standin_free(block);
    }
    return moved;
}

/* While a leak checker is present, weir takes each block from malloc, where the model sees it. */
void standin___lsan_register_root_region(const void *address, size_t size)
{
    (void)address, (void)size;
}
