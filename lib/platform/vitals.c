/* vitals.c: vitals.h on Linux's clocks and /proc. */
#include "platform/vitals.h"

#include "platform/compiler.h"
#include "platform/system_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static struct rusage vitals_own_usage(void)
{
    struct rusage usage = {0};
#ifdef __APPLE__
    (void)getrusage(RUSAGE_SELF, &usage); /* it keeps no such counts for a thread */
#else
    (void)getrusage(RUSAGE_THREAD, &usage);
#endif
    return usage;
}

long vitals_own_page_faults(void)
{
    return vitals_own_usage().ru_minflt;
}

long vitals_own_sleeps(void)
{
    return vitals_own_usage().ru_nvcsw;
}

#if defined(__APPLE__)
#include "platform/vitals_macos.h"
#elif defined(__FreeBSD__)
#include "platform/vitals_freebsd.h"
#else
#include <sys/syscall.h>

int vitals_own_id(void)
{
    return (int)syscall(SYS_gettid); /* glibc has gettid only from 2.30 */
}

weir_time vitals_cpu_time(int id)
{
    /* This is the kernel's encoding. pthread_getcpuclockid would need a thread that cannot end. */
    enum { ID_SHIFT = 3, SCHEDULER_TIME_OF_THREAD = 6 };
    struct timespec time = {0};
    (void)clock_gettime((clockid_t)(~(unsigned)id << ID_SHIFT | SCHEDULER_TIME_OF_THREAD), &time);
    return WEIR_SECONDS(time.tv_sec) + time.tv_nsec;
}

/* A file that cannot be read is empty. The path does not go through /proc/self, which is lost once
 * the main thread has ended. */
static void vitals_read_file(int id, const char *name, char *text, size_t size)
{
    (void)snprintf(text, size, "/proc/thread-self/../%d/%s", id, name);
    int file = system_file_open(text);
    ssize_t length = file < 0 ? 0 : system_file_read(file, text, size - 1);
    if (file >= 0)
        system_file_close(file);
    text[length > 0 ? length : 0] = '\0';
}

/* What follows the label, or NULL. */
static const char *vitals_field(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? found + strlen(label) : NULL;
}

COLD bool vitals_read(int id, struct vitals *vitals)
{
    char text[8192]; /* the status of a thread on a large machine has long masks */
    vitals_read_file(id, "status", text, sizeof text);
    const char *state = vitals_field(text, "\nState:\t");
    const char *sleeps = vitals_field(text, "\nvoluntary_ctxt_switches:");
    if (!state)
        return false;
    *vitals = (struct vitals){*state != 'R', sleeps ? strtol(sleeps, NULL, 10) : 0, -1};
    vitals_read_file(id, "schedstat", text, sizeof text);
    char *rest;
    if (strtoll(text, &rest, 10) > 0)
        vitals->queued_time = strtoll(rest, NULL, 10);
    return true;
}
#endif
