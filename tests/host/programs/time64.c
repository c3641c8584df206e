/* time64.c: a timed futex wait lasts until its deadline, whatever the size of time_t. */
#include "platform/clock.h"
#include "platform/futex.h"

int main(void)
{
    ATOMIC(unsigned) word = 0;
    /* A wrong layout loses the nanoseconds, or is refused, and the wait returns at once. */
    for (int round = 0; round < 3; round++) {
        weir_time deadline = deadline_after(WEIR_MS(20));
        futex_wait(&word, 0, deadline);
        if (!deadline_has_passed(deadline)) {
            printf("with a time_t of %zu bytes, a wait ended early\n", sizeof(time_t));
            return 1;
        }
    }
    return time_to_timespec(WEIR_FOREVER - 1).tv_sec <= 0;
}
