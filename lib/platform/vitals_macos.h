/* vitals_macos.h: vitals.h on Mach, included by vitals.c alone. A thread's id is its port. */
#ifndef PLATFORM_VITALS_MACOS_H
#define PLATFORM_VITALS_MACOS_H

#include <mach/thread_act.h>
#include <pthread.h>

int vitals_own_id(void)
{
    return (int)pthread_mach_thread_np(pthread_self());
}

static bool vitals_ask(int id, thread_basic_info_data_t *info)
{
    mach_msg_type_number_t count = THREAD_BASIC_INFO_COUNT;
    return thread_info((thread_act_t)id, THREAD_BASIC_INFO, (thread_info_t)info, &count) ==
           KERN_SUCCESS;
}

weir_time vitals_cpu_time(int id)
{
    thread_basic_info_data_t info;
    if (!vitals_ask(id, &info))
        return 0;
    return WEIR_SECONDS(info.user_time.seconds + info.system_time.seconds) +
           WEIR_US(info.user_time.microseconds + info.system_time.microseconds);
}

bool vitals_read(int id, struct vitals *vitals)
{
    thread_basic_info_data_t info;
    if (!vitals_ask(id, &info))
        return false;
    *vitals = (struct vitals){info.run_state != TH_STATE_RUNNING, 0, -1};
    return true;
}

#endif
