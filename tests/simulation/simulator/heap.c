/* heap.c: the simulated library's malloc. It finds leaks, double frees, overruns and late writes,
 * and fills fresh and freed memory with patterns that crash whatever trusts them. */
#include "simulator/simulator.h"

#include "platform/pages.h"
#include "program/host.h"
#include "simulator/memory.h"

#include <string.h>

enum { FRESH_BYTE = 0xA5, FREED_BYTE = 0xDD };

struct allocation {
    size_t size;
    const char *file;
};

_Alignas(HEAP_GRANULE) char heap[HEAP_GRANULES * HEAP_GRANULE];
bool heap_is_live[HEAP_GRANULES];

/* Indexed by first granule. */
static struct allocation allocations[HEAP_GRANULES];
static size_t granules_used;

static size_t granules_for(size_t size)
{
    return size ? (size + HEAP_GRANULE - 1) / HEAP_GRANULE : 1;
}

static size_t granule_of(const void *memory)
{
    return ((uintptr_t)memory - (uintptr_t)heap) / HEAP_GRANULE;
}

static bool is_filled(const char *bytes, size_t size, int byte)
{
    return size == 0 || (*bytes == (char)byte && memcmp(bytes, bytes + 1, size - 1) == 0);
}

void heap_reset(void)
{
    memset(heap_is_live, 0, granules_used);
    granules_used = 0;
}

void *heap_allocate(size_t size, const char *file)
{
    size_t first = granules_used, count = granules_for(size);
    if (count > HEAP_GRANULES - first)
        fail("%s has used up the simulator's heap", file);
    granules_used += count;
    allocations[first] = (struct allocation){size, file};
    memset(&heap_is_live[first], true, count);
    return memset(&heap[first * HEAP_GRANULE], FRESH_BYTE, count * HEAP_GRANULE);
}

void *heap_allocate_zeroed(size_t size, const char *file)
{
    return memset(heap_allocate(size, file), 0, size);
}

void *heap_reallocate(void *memory, size_t size, const char *file)
{
    void *moved = heap_allocate(size, file);
    if (memory)
        memcpy(moved, memory, MINIMUM(size, allocations[granule_of(memory)].size));
    heap_free(memory);
    return moved;
}

char *heap_copy_text(const char *text, size_t most, const char *file)
{
    size_t length = strnlen(text, most);
    return memcpy(heap_allocate_zeroed(length + 1, file), text, length);
}

void heap_free(void *memory)
{
    if (!memory)
        return;
    size_t first = granule_of(memory);
    if (first >= granules_used || !heap_is_live[first])
        fail("memory was freed twice, or never allocated");
    const struct allocation *allocation = &allocations[first];
    size_t size = allocation->size, count = granules_for(size);
    if (!is_filled((char *)memory + size, count * HEAP_GRANULE - size, FRESH_BYTE))
        fail("%zu bytes from %s were overrun", size, allocation->file);
    memset(&heap_is_live[first], false, count);
    memset(memory, FREED_BYTE, count * HEAP_GRANULE);
}

static const char mapped_by[] = "pages_map";

void *pages_map(size_t size, size_t alignment)
{
    size_t padding = -(uintptr_t)&heap[granules_used * HEAP_GRANULE] % alignment;
    if (padding > 0)
        heap_free(heap_allocate(padding, mapped_by));
    return heap_allocate_zeroed(size, mapped_by);
}

void pages_unmap(void *mapping, size_t size)
{
    (void)size;
    heap_free(mapping);
}

void pages_discard(void *address, size_t size)
{
    memset(address, FREED_BYTE, size);
}

void pages_prefer_huge(void *address, size_t size)
{
    (void)address, (void)size;
}

void heap_audit(void)
{
    for (size_t first = 0; first < granules_used; first += granules_for(allocations[first].size)) {
        const struct allocation *allocation = &allocations[first];
        if (!heap_is_live[first]) {
            if (!is_filled(&heap[first * HEAP_GRANULE], allocation->size, FREED_BYTE))
                fail("%zu bytes from %s were written after free", allocation->size,
                     allocation->file);
        } else if (!machine.is_debug_build || allocation->file != mapped_by) {
            fail("leak: %zu bytes from %s", allocation->size, allocation->file);
        }
    }
}
