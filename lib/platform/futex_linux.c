/* futex_linux.c: futex.h on the system call. */
#include "platform/clock.h"
#include "platform/futex.h"
#include "platform/sanitizer.h"

#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

void futex_wait(ATOMIC(unsigned) * word, unsigned expected, weir_time deadline)
{
    int saved_errno = errno;
    struct timespec until = time_to_timespec(deadline);
    /* TSan holds a signal back until the thread next calls into it. SA_RESTART would resume an
     * untimed wait first, so that the handler never ran; a timed one always returns. */
    bool is_timed = deadline != WEIR_FOREVER || tsan_is_present();
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, is_timed ? &until : NULL, NULL,
            FUTEX_BITSET_MATCH_ANY);
    if (tsan_is_present())
        (void)poll(NULL, 0, 0); /* a call that it intercepts */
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
