/* barrier.c: the heavy side of the asymmetric fence, on membarrier. */
#include "platform/barrier.h"

#include "platform/clock.h"

#include <errno.h>

ATOMIC(unsigned char) barrier_mode;

#if defined(WEIR_PLATFORM_POSIX) && !defined(__FreeBSD__)
static bool call_membarrier(bool registering)
{
    (void)registering;
    return false;
}
#else
#ifdef __FreeBSD__
#include <sys/membarrier.h>
#else
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>
#define membarrier(command, flags, cpu) syscall(SYS_membarrier, command, flags, cpu)
#endif

static bool call_membarrier(bool registering)
{
    int saved_errno = errno;
    int command =
        registering ? MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED : MEMBARRIER_CMD_PRIVATE_EXPEDITED;
    bool done = membarrier(command, 0, 0) == 0;
    errno = saved_errno;
    return done;
}
#endif

static bool membarrier_is_quick(void)
{
    for (int trial = 0; trial < BARRIER_TRIALS; trial++) {
        weir_time began = clock_now();
        if (!call_membarrier(false))
            return false;
        if (clock_now() - began < TIME_SLICE)
            return true;
    }
    return false;
}

COLD void barrier_prepare(void)
{
    unsigned char undecided = BARRIER_UNDECIDED;
    if (atomic_get(&barrier_mode, RELAXED) != undecided)
        return;
    /* TSan cannot follow the ordering that the kernel gives. */
    bool has_kernel = !tsan_is_present() && call_membarrier(true) && membarrier_is_quick();
    /* A filter may refuse one thread and not another, while an older pool relies on the mode. */
    (void)atomic_cas(&barrier_mode, &undecided, has_kernel ? BARRIER_ASYMMETRIC : BARRIER_SYMMETRIC,
                     RELAXED);
}

bool barrier_heavy(void)
{
    atomic_fence();
    unsigned char mode = atomic_get(&barrier_mode, RELAXED);
    if (mode != BARRIER_ASYMMETRIC)
        return mode != BARRIER_WITHDRAWN;
    if (FAULT_POINT(membarrier, call_membarrier(false)))
        return true;
    /* A seccomp filter came after start-up. */
    atomic_set(&barrier_mode, BARRIER_WITHDRAWN, RELAXED);
    return false;
}
