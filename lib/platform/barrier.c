/* barrier.c: the heavy side of the asymmetric fence, on membarrier. */
#include "platform/barrier.h"

#include <errno.h>

ATOMIC(bool) barrier_asymmetric;

#ifdef WEIR_PLATFORM_POSIX
static bool call_membarrier(bool registering)
{
    (void)registering;
    return false;
}
#else
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool call_membarrier(bool registering)
{
    int saved_errno = errno;
    int command =
        registering ? MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED : MEMBARRIER_CMD_PRIVATE_EXPEDITED;
    bool done = syscall(SYS_membarrier, command, 0, 0) == 0;
    errno = saved_errno;
    return done;
}
#endif

void barrier_prepare(void)
{
    /* TSan cannot follow the ordering that the kernel gives. */
    atomic_set(&barrier_asymmetric, !tsan_is_present() && call_membarrier(true), RELAXED);
}

bool barrier_heavy(void)
{
    static ATOMIC(bool) withdrawn;
    atomic_fence();
    if (!barrier_is_asymmetric())
        return !atomic_get(&withdrawn, SEQ_CST);
    if (call_membarrier(false))
        return true;
    /* A seccomp filter came after start-up. */
    atomic_set(&withdrawn, true, SEQ_CST);
    atomic_set(&barrier_asymmetric, false, SEQ_CST);
    return false;
}
