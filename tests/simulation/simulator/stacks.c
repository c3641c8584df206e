/* stacks.c: platform/stack.h for the simulator. Stacks have one size, and come from one mapping
 * that every run uses again, so a run makes no system call. */
#include "simulator/simulator.h"

#include "base/thread.h"
#include "platform/stack.h"
#include "program/host.h"
#include "simulator/memory.h"

#include <sys/mman.h>

/* weir hashes the addresses of frames, so they must be the same in each replay. */
#define STACKS_ADDRESS ((void *)((uintptr_t)1 << (sizeof(void *) * CHAR_BIT / 2 + 4)))

char *stacks;
uintptr_t stack_floors[MOST_STACKS];

static size_t stacks_used, stacks_guarded, stacks_mapped;

void stacks_reset(void)
{
    if (!stacks)
        stacks = mmap(STACKS_ADDRESS, (size_t)MOST_STACKS * STACK_STRIDE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (stacks == MAP_FAILED)
        fail("the system has no address space for the simulator's stacks");
    stacks_used = 0;
}

void stacks_audit(void)
{
    if (stacks_mapped > 0)
        fail("leak: %zu stacks", stacks_mapped);
}

size_t stack_round_to_pages(size_t size)
{
    if (size > STACK_STRIDE - STACK_GUARD_SIZE)
        fail("the simulator has no stack of %zu bytes", size);
    return STACK_STRIDE - STACK_GUARD_SIZE;
}

void *stack_map(size_t size)
{
    size_t first = stacks_used, count = size / STACK_STRIDE;
    if (count > MOST_STACKS - first)
        fail("the simulator's stacks are used up");
    stacks_used += count;
    stacks_mapped += count;
    for (; stacks_guarded < stacks_used; stacks_guarded++)
        mprotect(stacks + stacks_guarded * STACK_STRIDE, STACK_GUARD_SIZE, PROT_NONE);
    for (size_t i = first; i < stacks_used; i++)
        stack_floors[i] = 0;
    return stacks + first * STACK_STRIDE;
}

void stack_unmap(void *mapping, size_t size, size_t guards)
{
    (void)guards;
    stacks_mapped -= size / STACK_STRIDE;
    for (size_t offset = 0; offset < size; offset += STACK_STRIDE)
        stack_note_floor((char *)mapping + offset + STACK_STRIDE - 1);
}

bool stack_guard(void *address)
{
    (void)address;
    bool refuses = machine.stacks_to_refuse > 0 && current_executor();
    machine.stacks_to_refuse -= refuses;
    return !refuses;
}

void stack_discard(void *address, size_t size)
{
    (void)address;
    (void)size;
}
