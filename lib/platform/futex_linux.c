/* futex_linux.c: futex.h on the system call. */
#include "platform/clock.h"
#include "platform/futex.h"
#include "platform/sanitizer.h"

#include <linux/futex.h>
#include <linux/types.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's timespec is not the C library's on a 32-bit target with a 64-bit time_t. Seconds
 * since boot fit the old call, which every kernel has unless its architecture is newer. */
#ifdef SYS_futex
#define FUTEX_CALL SYS_futex
typedef __kernel_long_t futex_time;
#else
#define FUTEX_CALL SYS_futex_time64
typedef int64_t futex_time;
#endif

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    int saved_errno = errno;
    struct timespec time = time_to_timespec(deadline);
    futex_time until[2] = {(futex_time)time.tv_sec, time.tv_nsec};
    /* TSan holds a signal back until the thread next calls into it. SA_RESTART would resume an
     * untimed wait first, so that the handler never ran; a timed one always returns. */
    bool is_timed = deadline != WEIR_FOREVER || tsan_is_present();
    syscall(FUTEX_CALL, word, FUTEX_WAIT_BITSET_PRIVATE, expected, is_timed ? until : NULL, NULL,
            FUTEX_BITSET_MATCH_ANY);
    if (tsan_is_present())
        (void)poll(NULL, 0, 0); /* a call that it intercepts */
    errno = saved_errno;
}

void futex_wake(ATOMIC(unsigned) * word)
{
    int saved_errno = errno;
    syscall(FUTEX_CALL, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved_errno;
}

void futex_after_fork(void)
{
}
