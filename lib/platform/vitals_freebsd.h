/* vitals_freebsd.h: vitals.h on FreeBSD's clocks, included by vitals.c alone. */
#ifndef PLATFORM_VITALS_FREEBSD_H
#define PLATFORM_VITALS_FREEBSD_H

#include <pthread_np.h>
#include <sys/time.h>

int vitals_own_id(void)
{
    return pthread_getthreadid_np();
}

weir_time vitals_cpu_time(int id)
{
    clockid_t clock;
    struct timespec time = {0};
    if (clock_getcpuclockid2(id, CPUCLOCK_WHICH_TID, &clock) == 0)
        (void)clock_gettime(clock, &time);
    return WEIR_SECONDS(time.tv_sec) + time.tv_nsec;
}

/* The monitor then goes by CPU time alone. */
bool vitals_read(int id, struct vitals *vitals)
{
    (void)id, (void)vitals;
    return false;
}

#endif
