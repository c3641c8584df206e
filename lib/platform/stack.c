/* stack.c: maps and guards stacks. */
#include "platform/stack.h"

#include "platform/atomic.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum guard_advice { ADVICE_UNTRIED, ADVICE_WORKS, ADVICE_FAILS };

static ATOMIC(int) guard_advice;
static ATOMIC(long) live_guards;

size_t stack_round_to_pages(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (size + page - 1) / page * page;
}

#ifdef __linux__
/* Without MAP_NORESERVE, a few thousand stacks make the host's fork() fail. */
enum { STACK_MAP_FLAGS = MAP_NORESERVE | MAP_STACK };
#else
enum { STACK_MAP_FLAGS = 0 }; /* FreeBSD's MAP_STACK would make the mapping grow downwards */
#endif

void *stack_map(size_t size)
{
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | STACK_MAP_FLAGS, -1, 0);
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
    (void)atomic_sub(&live_guards, (long)guards, RELAXED);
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
    return mprotect(address, STACK_GUARD_SIZE, PROT_NONE) == 0;
}

static bool guard_one_of_many(void *address, long others)
{
    int advice = atomic_get(&guard_advice, RELAXED);
    if (advice != ADVICE_FAILS && guard_by_advice(address, advice == ADVICE_UNTRIED)) {
        atomic_set(&guard_advice, ADVICE_WORKS, RELAXED);
        return true;
    }
    if (advice == ADVICE_WORKS && errno == ENOMEM)
        return false;
    /* Advice that worked can stop working: mlockall() rules it out. */
    atomic_set(&guard_advice, ADVICE_FAILS, RELAXED);
    return others < MOST_PROTECTED_GUARDS && guard_by_protection(address);
}

bool stack_guard(void *address)
{
    long others = atomic_add(&live_guards, 1, RELAXED);
    if (others < STACK_FIRST_GUARDS ? guard_by_protection(address)
                                    : guard_one_of_many(address, others))
        return true;
    (void)atomic_sub(&live_guards, 1, RELAXED);
    return false;
}

void stack_discard(void *address, size_t size)
{
    madvise(address, size, MADV_DONTNEED);
}
