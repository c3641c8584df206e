/* pages.c: maps and discards anonymous memory. None of these calls changes errno. */
#include "platform/pages.h"

#include <errno.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t distance_to_multiple(const void *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

/* Maps more than was asked for, and cuts off both ends. */
static void *pages_map_and_cut(size_t size, size_t alignment)
{
    size_t slack = alignment > (size_t)sysconf(_SC_PAGESIZE) ? alignment : 0;
    char *mapping =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    size_t before = distance_to_multiple(mapping, alignment);
    if (before > 0)
        munmap(mapping, before);
    if (slack > before)
        munmap(mapping + before + size, slack - before);
#ifdef MADV_NOHUGEPAGE
    /* One byte in use would keep a whole huge page in memory. */
    madvise(mapping + before, size, MADV_NOHUGEPAGE);
#endif
    return mapping + before;
}

void *pages_map(size_t size, size_t alignment)
{
    int saved_errno = errno;
    void *mapping = pages_map_and_cut(size, alignment);
    errno = saved_errno;
    return mapping;
}

void pages_unmap(void *mapping, size_t size)
{
    int saved_errno = errno;
    munmap(mapping, size);
    errno = saved_errno;
}

static void pages_advise(void *address, size_t size, int advice)
{
    int saved_errno = errno;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t before = distance_to_multiple(address, page);
    if (size >= before + page)
        madvise((char *)address + before, (size - before) / page * page, advice);
    errno = saved_errno;
}

void pages_discard(void *address, size_t size)
{
    pages_advise(address, size, MADV_DONTNEED);
}

void pages_prefer_huge(void *address, size_t size)
{
#ifdef MADV_HUGEPAGE
    pages_advise(address, size, MADV_HUGEPAGE);
#else
    (void)address, (void)size;
#endif
}
