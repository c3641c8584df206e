/* clock.h: the monotonic clock, in nanoseconds, and arithmetic on deadlines. */
#ifndef PLATFORM_CLOCK_H
#define PLATFORM_CLOCK_H

#include <stdint.h>
#include <time.h>
#include <weir.h>

weir_time clock_now(void);
/* A few times cheaper, and up to a scheduler tick behind. */
weir_time clock_coarse(void);

/* For pacing spins and sizing batches, never for a deadline: it is cheap, but its nanoseconds may
 * be off by half, and it may jump when a thread changes CPU. Compare with rough_elapsed. */
static inline weir_time clock_rough(void)
{
#if defined(__x86_64__) && !defined(WEIR_ATOMICS_HEADER) && !defined(WEIR_PLATFORM_POSIX)
    return (weir_time)(__builtin_ia32_rdtsc() / 8 * 3);
#else
    return clock_now();
#endif
}

/* A jump backwards counts as a long time, so that nothing waits for the clock to catch up. */
static inline bool rough_elapsed(weir_time since, weir_time now, weir_time duration)
{
    return (uint64_t)(now - since) >= (uint64_t)duration;
}

static inline weir_time time_add(weir_time time, weir_time duration)
{
    return duration >= WEIR_FOREVER - time ? WEIR_FOREVER : time + duration;
}

/* The deadline for a timeout. One of 0 or less gives 0, which has always passed. */
static inline weir_time deadline_after(weir_time timeout)
{
    if (timeout <= 0)
        return 0;
    return timeout == WEIR_FOREVER ? WEIR_FOREVER : time_add(clock_now(), timeout);
}

static inline bool deadline_has_passed(weir_time deadline)
{
    return deadline != WEIR_FOREVER && (deadline == 0 || clock_now() >= deadline);
}

/* At most 68 years, so that it fits any time_t. */
static inline struct timespec time_to_timespec(weir_time time)
{
    weir_time seconds = time / WEIR_SECONDS(1);
    return (struct timespec){.tv_sec = (time_t)(seconds < INT32_MAX ? seconds : INT32_MAX),
                             .tv_nsec = (long)(time % WEIR_SECONDS(1))};
}

#endif
