/* futex_linux.c: futex.h on the system call. */
#include "platform/clock.h"
#include "platform/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    int saved_errno = errno;
    struct timespec until = time_to_timespec(deadline);
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline == WEIR_FOREVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY);
    errno = saved_errno;
}

void futex_wake(ATOMIC(unsigned) * word)
{
    int saved_errno = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved_errno;
}

void futex_after_fork(void)
{
}

void bell_init(struct bell *bell)
{
    (void)bell;
}

void bell_wait(struct bell *bell, ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    (void)bell;
    futex_wait(word, expected, deadline);
}

void bell_ring(struct bell *bell, ATOMIC(unsigned) * word)
{
    (void)bell;
    futex_wake(word);
}
