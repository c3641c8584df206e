/* ceilings.c: reads the limits and their use from /proc, the control groups and getrlimit. It does
 * not call malloc, which would give the calling thread an arena out of the address space. */
#include "hardware/ceilings.h"

#include "hardware/text.h"
#include "platform/compiler.h"
#include "platform/system_file.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CEILING_FILE_BYTES = 4096 };

static int ceiling_open(const char *directory, const char *name)
{
    char path[PATH_MAX];
    bool fits = snprintf(path, sizeof path, "%s/%s", directory, name) < (int)sizeof path;
    return fits ? system_file_open(path) : -1;
}

/* The start of a file. A missing one reads as empty. */
static struct text ceiling_read(const char *directory, const char *name,
                                char buffer[CEILING_FILE_BYTES])
{
    int file = ceiling_open(directory, name);
    if (file < 0)
        return (struct text){buffer, 0};
    ssize_t length = system_file_read(file, buffer, CEILING_FILE_BYTES);
    system_file_close(file);
    return (struct text){buffer, length > 0 ? (size_t)length : 0};
}

/* -1 if the file holds anything else. */
static int64_t ceiling_read_number(const char *directory, const char *name)
{
    char buffer[CEILING_FILE_BYTES];
    return text_to_number(ceiling_read(directory, name, buffer));
}

/* A negative limit is none. */
static void ceiling_lower(int64_t *free_amount, int64_t limit, int64_t used)
{
    if (limit >= 0)
        *free_amount = MINIMUM(*free_amount, limit - used);
}

static int64_t ceiling_of_resource(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (int64_t)limit.rlim_cur
               : -1;
}

/* Leaves *value alone unless the status has that number. */
static void ceiling_read_status(struct text status, const char *label, int64_t unit, int64_t *value)
{
    while (status.length > 0) {
        struct text line = text_take(&status, '\n');
        if (!text_equals(text_take(&line, ':'), label))
            continue;
        line = text_trim(line);
        int64_t amount = unit * text_to_number(text_take(&line, ' '));
        *value = MAXIMUM(*value, amount);
    }
}

static int64_t ceiling_count_mappings(void)
{
    char buffer[CEILING_FILE_BYTES];
    int64_t lines = 0;
    int file = ceiling_open("/proc/thread-self", "maps");
    for (ssize_t length;
         file >= 0 && (length = system_file_read(file, buffer, sizeof buffer)) > 0;) {
        while (length > 0)
            lines += buffer[--length] == '\n';
    }
    if (file >= 0)
        system_file_close(file);
    return lines;
}

static void ceiling_lower_to_ancestors(int64_t *threads, const char *mount, struct text path)
{
    char directory[PATH_MAX];
    (void)snprintf(directory, sizeof directory, "%s%.*s/", mount, (int)path.length, path.start);
    for (char *last_name; (last_name = strrchr(directory + strlen(mount), '/'));) {
        *last_name = '\0';
        ceiling_lower(threads, ceiling_read_number(directory, "pids.max"),
                      ceiling_read_number(directory, "pids.current"));
    }
}

static void ceiling_lower_to_control_groups(int64_t *threads)
{
    char buffer[CEILING_FILE_BYTES];
    for (struct text lines = ceiling_read("/proc/thread-self", "cgroup", buffer);
         lines.length > 0;) {
        struct text line = text_take(&lines, '\n');
        (void)text_take(&line, ':');
        struct text controllers = text_take(&line, ':');
        if (controllers.length == 0)
            ceiling_lower_to_ancestors(threads, "/sys/fs/cgroup", line);
        else if (text_lists(controllers, "pids"))
            ceiling_lower_to_ancestors(threads, "/sys/fs/cgroup/pids", line);
    }
}

static void ceiling_lower_to_kernel(int64_t *threads, int64_t own)
{
    char buffer[CEILING_FILE_BYTES];
    struct text load = ceiling_read("/proc", "loadavg", buffer);
    (void)text_take(&load, '/');
    int64_t all = text_to_number(text_take(&load, ' '));
    ceiling_lower(threads, ceiling_read_number("/proc/sys/kernel", "threads-max"),
                  MAXIMUM(all, own));
    ceiling_lower(threads, ceiling_read_number("/proc/sys/kernel", "pid_max"), MAXIMUM(all, own));
}

static COLD void ceilings_read(struct ceilings *left, struct ceilings *used)
{
    char buffer[CEILING_FILE_BYTES];
    struct text status = ceiling_read("/proc/thread-self", "status", buffer);
    ceiling_read_status(status, "Threads", 1, &used->amounts[CEILING_THREADS]);
    int64_t bytes = used->amounts[CEILING_ADDRESS_SPACE];
    ceiling_read_status(status, "VmSize", 1024, &bytes);
    /* More than a pointer can reach is the size of an emulator, such as qemu-user. */
    if (bytes == (int64_t)(uintptr_t)bytes)
        used->amounts[CEILING_ADDRESS_SPACE] = bytes;
    ceiling_lower_to_control_groups(&left->amounts[CEILING_THREADS]);
    ceiling_lower_to_kernel(&left->amounts[CEILING_THREADS], used->amounts[CEILING_THREADS]);
    int64_t mappings = ceiling_count_mappings();
    ceiling_lower(&left->amounts[CEILING_MAPPINGS],
                  ceiling_read_number("/proc/sys/vm", "max_map_count"),
                  MAXIMUM(mappings, used->amounts[CEILING_MAPPINGS]));
}

struct ceilings ceilings_measure(const struct ceilings *own, bool may_read)
{
    struct ceilings left = {{INT64_MAX, INT64_MAX, INT64_MAX}}, used = *own;
    if (may_read)
        ceilings_read(&left, &used);
    /* The user's other processes count against this too, but only a search of all could tell. */
    ceiling_lower(&left.amounts[CEILING_THREADS], ceiling_of_resource(RLIMIT_NPROC),
                  used.amounts[CEILING_THREADS]);
    int64_t *bytes = &left.amounts[CEILING_ADDRESS_SPACE];
    ceiling_lower(bytes, ceiling_of_resource(RLIMIT_AS), used.amounts[CEILING_ADDRESS_SPACE]);
    /* The usual range that Linux gives a process with pointers of this size. */
    ceiling_lower(bytes, sizeof(void *) == 4 ? INT64_C(3) << 30 : INT64_C(1) << 47,
                  used.amounts[CEILING_ADDRESS_SPACE]);
    return left;
}
