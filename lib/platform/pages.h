/* pages.h: memory straight from the system, for an allocator that must be able to give it back. */
#ifndef PLATFORM_PAGES_H
#define PLATFORM_PAGES_H

#include <stddef.h>

/* Zeroed, and committed only as it is touched. Both numbers are powers of two, and `size` is at
 * least 64 KiB. NULL if the system refuses. */
void *pages_map(size_t size, size_t alignment);
void pages_unmap(void *mapping, size_t size);
/* Gives back the pages that lie wholly in the range. They stay mapped, with any contents. */
void pages_discard(void *address, size_t size);
/* Asks for huge pages, for a range that is about to be written from end to end. */
void pages_prefer_huge(void *address, size_t size);

#endif
