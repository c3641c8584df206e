/* stack.c: maps and guards stacks. */
#include "platform/stack.h"

#include "platform/atomic.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum guard_method { GUARD_UNKNOWN, GUARD_BY_ADVICE, GUARD_BY_PROTECTION };

/* Each mprotect guard costs two of the 65,530 mappings that a process gets by default. */
enum { MOST_PROTECTED_GUARDS = 24 * 1024 };

static ATOMIC(int) guard_method;
static ATOMIC(long) protected_guards;

size_t stack_round_to_pages(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

void *stack_map(size_t size)
{
    /* Without MAP_NORESERVE, a few thousand stacks make the host's fork() fail. */
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
#ifdef MADV_NOHUGEPAGE
    madvise(mapping, size, MADV_NOHUGEPAGE);
#endif
    return mapping;
}

void stack_unmap(void *mapping, size_t size, size_t guards)
{
    munmap(mapping, size);
    if (atomic_get(&guard_method, RELAXED) == GUARD_BY_PROTECTION)
        (void)atomic_sub(&protected_guards, (long)guards, RELAXED);
}

#ifdef WEIR_PLATFORM_POSIX
static bool guard_by_advice(void *address, bool verify)
{
    (void)address;
    (void)verify;
    return false;
}
#else
enum { ADVICE_POPULATE_READ = 22, ADVICE_GUARD_INSTALL = 102 }; /* Linux 5.14 and 6.13 */

static bool guard_by_advice(void *address, bool verify)
{
    if (madvise(address, STACK_GUARD_SIZE, ADVICE_GUARD_INSTALL) != 0)
        return false;
    /* qemu-user accepts the advice and ignores it. A real guard cannot be read in. */
    return !verify ||
           (madvise(address, STACK_GUARD_SIZE, ADVICE_POPULATE_READ) != 0 && errno == EFAULT);
}
#endif

static bool guard_by_protection(void *address)
{
    if (atomic_add(&protected_guards, 1, RELAXED) < MOST_PROTECTED_GUARDS &&
        mprotect(address, STACK_GUARD_SIZE, PROT_NONE) == 0)
        return true;
    (void)atomic_sub(&protected_guards, 1, RELAXED);
    return false;
}

bool stack_guard(void *address)
{
    int method = atomic_get(&guard_method, RELAXED);
    if (method != GUARD_BY_PROTECTION && guard_by_advice(address, method == GUARD_UNKNOWN)) {
        atomic_set(&guard_method, GUARD_BY_ADVICE, RELAXED);
        return true;
    }
    if (method == GUARD_BY_ADVICE && errno == ENOMEM)
        return false;
    /* Advice that worked can stop working: mlockall() rules it out. */
    atomic_set(&guard_method, GUARD_BY_PROTECTION, RELAXED);
    return guard_by_protection(address);
}

void stack_discard(void *address, size_t size)
{
    madvise(address, size, MADV_DONTNEED);
}
