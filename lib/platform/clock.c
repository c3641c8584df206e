/* clock.c: reads the system's clocks. */
#include "platform/clock.h"

static weir_time read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return WEIR_SECONDS(time.tv_sec) + time.tv_nsec;
}

weir_time clock_now(void)
{
#ifdef __APPLE__
    return read_clock(CLOCK_UPTIME_RAW); /* its CLOCK_MONOTONIC counts whole microseconds */
#else
    return read_clock(CLOCK_MONOTONIC);
#endif
}

weir_time clock_coarse(void)
{
#ifdef CLOCK_MONOTONIC_COARSE
    return read_clock(CLOCK_MONOTONIC_COARSE);
#else
    return clock_now();
#endif
}
