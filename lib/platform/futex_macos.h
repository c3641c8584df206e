/* futex_macos.h: futex.h on the address waits of macOS 14.4, included by futex_posix.c alone.
 * That system has neither unnamed semaphores nor a monotonic clock for condition variables. */
#ifndef PLATFORM_FUTEX_MACOS_H
#define PLATFORM_FUTEX_MACOS_H

#include <os/clock.h>

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    /* Cross-compilers lack its header. */
    extern int os_sync_wait_on_address_with_timeout(void *, uint64_t, size_t, uint32_t,
                                                    os_clockid_t, uint64_t);
    int saved_errno = errno;
    weir_time left = deadline - clock_now();
    if (left > 0)
        os_sync_wait_on_address_with_timeout(word, expected, sizeof *word, 0,
                                             OS_CLOCK_MACH_ABSOLUTE_TIME,
                                             (uint64_t)MINIMUM(left, WEIR_SECONDS(INT32_MAX)));
    errno = saved_errno;
}

void futex_wake(ATOMIC(unsigned) * word)
{
    extern int os_sync_wake_by_address_any(void *, size_t, uint32_t);
    int saved_errno = errno;
    os_sync_wake_by_address_any(word, sizeof *word, 0);
    errno = saved_errno;
}

void futex_after_fork(void)
{
}

#endif
