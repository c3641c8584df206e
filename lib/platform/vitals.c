/* vitals.c: vitals.h on Linux's clocks and /proc. */
#include "platform/vitals.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

int vitals_own_id(void)
{
    return gettid();
}

long vitals_own_page_faults(void)
{
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt;
}

weir_time vitals_cpu_time(int id)
{
    /* This is the kernel's encoding. pthread_getcpuclockid would need a thread that cannot end. */
    enum { ID_SHIFT = 3, SCHEDULER_TIME_OF_THREAD = 6 };
    struct timespec time = {0};
    (void)clock_gettime((clockid_t)(~(unsigned)id << ID_SHIFT | SCHEDULER_TIME_OF_THREAD), &time);
    return WEIR_SECONDS(time.tv_sec) + time.tv_nsec;
}

bool vitals_is_blocked(int id)
{
    char text[64]; /* enough for "id (name) state" */
    (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return true;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
    const char *end_of_name = strrchr(text, ')');
    return !end_of_name || strncmp(end_of_name, ") R", 3) != 0;
}
