/* stack.h: address space for stacks, committed only as it is touched, with a guard below each. */
#ifndef PLATFORM_STACK_H
#define PLATFORM_STACK_H

#include <stdbool.h>
#include <stddef.h>

size_t stack_round_to_pages(size_t size);
/* NULL if the system refuses. */
void *stack_map(size_t size);
/* `guards` is how many were made inside the mapping. */
void stack_unmap(void *mapping, size_t size, size_t guards);
/* Makes STACK_GUARD_SIZE bytes fault. False if the system refuses, or has few mappings left. */
bool stack_guard(void *address);
/* Gives the pages back to the system. */
void stack_discard(void *address, size_t size);

#endif
