/* process.h: what the kernel and the C library can tell a test about its process. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include "fixtures.h"

#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { STATUS_LINE_SIZE = 256 };

/* Copies a field of a thread's status file. False if the thread has gone. */
static inline bool read_thread_field(int thread, const char *field, char value[STATUS_LINE_SIZE])
{
    char line[STATUS_LINE_SIZE];
    (void)snprintf(line, sizeof line, "/proc/self/task/%d/status", thread);
    FILE *file = fopen(line, "re");
    if (file == NULL)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, file) != NULL)
        found = strncmp(line, field, strlen(field)) == 0;
    (void)fclose(file);
    if (found)
        (void)snprintf(value, STATUS_LINE_SIZE, "%s", strchr(line, '\t') + 1);
    return found;
}

static inline int64_t thread_figure(int thread, const char *field)
{
    char value[STATUS_LINE_SIZE] = "";
    CHECK(read_thread_field(thread, field, value));
    return strtoll(value, NULL, 10);
}

/* Resident bytes and their page tables. */
static inline int64_t memory_in_use(void)
{
    return 1024 * (thread_figure(gettid(), "VmRSS:") + thread_figure(gettid(), "VmPTE:"));
}

/* A thread that has gone is as good as asleep. */
static inline bool thread_is_asleep(int thread)
{
    char state[STATUS_LINE_SIZE];
    return !read_thread_field(thread, "State:", state) || state[0] == 'S';
}

/* Returns once the thread has stayed asleep for many looks, as it would not on
 * a passing lock. For a thread whose only lasting sleep is the wait under test. */
static inline void hold_until_asleep(int thread)
{
    for (int looks = 0; looks < 20; hold_briefly())
        looks = thread_is_asleep(thread) ? looks + 1 : 0;
}

/* Starts a thread, and returns once it is blocked inside fn. */
static inline void start_blocked_thread(outside_thread *thread, weir_fn *fn, void *arg)
{
    start_thread(thread, fn, arg);
    hold_until_open(&thread->kernel_id);
    hold_until_asleep(count_of(&thread->kernel_id));
}

static inline void limit_descriptors(rlim_t most)
{
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = most;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static inline int count_entries(const char *directory)
{
    DIR *listing = opendir(directory);
    CHECK(listing != NULL);
    int count = 0;
    while (readdir(listing) != NULL)
        count++;
    closedir(listing);
    return count - 2;
}

static inline void hold_until_others_sleep(void)
{
    DIR *listing = opendir("/proc/self/task");
    CHECK(listing != NULL);
    for (const struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        int thread = (int)strtol(entry->d_name, NULL, 10);
        if (thread != 0 && thread != gettid())
            hold_until_asleep(thread);
    }
    closedir(listing);
}

static inline int count_threads(void)
{
    return count_entries("/proc/self/task");
}

static inline int count_descriptors(void)
{
    return count_entries("/proc/self/fd");
}

/* Only the plain build tells: a sanitizer's allocator reports nothing here, and nor does musl. */
static inline int64_t heap_in_use(void)
{
#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 33
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
#else
    return 0;
#endif
}

/* Lowers RLIMIT_AS or RLIMIT_NPROC. Sanitizers, Valgrind and qemu need the same resources. */
static inline void leave_room_for_threads(int resource, int threads)
{
    struct rlimit limit;
    /* Each further arena would take as much address space as eight threads. */
#ifdef M_ARENA_MAX
    CHECK_EQ(mallopt(M_ARENA_MAX, 1), 1);
#endif
    CHECK_EQ(getrlimit(resource, &limit), 0);
    rlim_t size = TEST_BY_WIDTH(8 << 20, 768 << 10);
    limit.rlim_cur = resource == RLIMIT_AS ? 1024 * (rlim_t)thread_figure(gettid(), "VmSize:") +
                                                 (rlim_t)threads * size
                                           : (rlim_t)(count_threads() + threads);
    CHECK_EQ(setrlimit(resource, &limit), 0);
}

#endif
