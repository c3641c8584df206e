/* quota.c: finds how much CPU time the process's control group may use. */
#include "hardware/quota.h"

#include "hardware/cgroup.h"
#include "platform/standard_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUOTA_VALUE_BYTES = 64, QUOTA_FIRST_LIST_BYTES = 8192 };

static int quota_open(const char *root, const char *directory, const char *name)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s%s/%s", root, directory, name) >= (int)sizeof path)
        return -1;
    return above_standard_streams(open(path, O_RDONLY | O_CLOEXEC));
}

/* Returns less than `size` only at the end of the file, or on an error. */
static size_t quota_fill(int file, char *buffer, size_t size)
{
    size_t length = 0;

    for (ssize_t got; length < size && (got = read(file, buffer + length, size - length)) > 0;)
        length += (size_t)got;
    return length;
}

/* A missing file reads as empty. */
static struct text quota_read_value(const char *root, const char *directory, const char *name,
                                    char buffer[QUOTA_VALUE_BYTES])
{
    struct text value = {buffer, 0};
    int file = quota_open(root, directory, name);

    if (file >= 0) {
        value.length = quota_fill(file, buffer, QUOTA_VALUE_BYTES);
        close(file);
    }
    return value;
}

/* Reads a file of /proc/self, which has no size to ask for. Returns the memory to free, or NULL
 * if it ran out. A missing file reads as empty. */
static char *quota_read_list(const char *root, const char *name, struct text *list)
{
    int file = quota_open(root, "/proc/self", name);
    size_t size = QUOTA_FIRST_LIST_BYTES;
    size_t length = 0;
    char *buffer = malloc(size);

    while (buffer && file >= 0) {
        length += quota_fill(file, buffer + length, size - length);
        if (length < size)
            break;
        size *= 2;
        char *larger = malloc(size);
        if (larger)
            memcpy(larger, buffer, length);
        free(buffer);
        buffer = larger;
    }
    if (file >= 0)
        close(file);
    *list = (struct text){buffer, length};
    return buffer;
}

static int quota_of_directory(const char *root, const char *directory, int version)
{
    char first[QUOTA_VALUE_BYTES];
    char second[QUOTA_VALUE_BYTES];

    if (version == 2) {
        struct text period = quota_read_value(root, directory, "cpu.max", first);
        struct text runtime = text_take(&period, ' ');
        return cgroup_parse_quota(runtime, period);
    }
    struct text runtime = quota_read_value(root, directory, "cpu.cfs_quota_us", first);
    if (text_to_number(runtime) <= 0)
        return 0;
    return cgroup_parse_quota(runtime,
                              quota_read_value(root, directory, "cpu.cfs_period_us", second));
}

static int quota_tighter(int one, int other)
{
    return one == 0 || (other != 0 && other < one) ? other : one;
}

static int quota_of_ancestors(const char *root, struct cgroup_directory *directory, int version)
{
    int quota = 0;

    for (;;) {
        quota = quota_tighter(quota, quota_of_directory(root, directory->path, version));
        char *last_name = strrchr(directory->path + directory->mount_length, '/');
        if (!last_name)
            return quota;
        *last_name = '\0';
    }
}

/* A hierarchy may be mounted many times, each showing a different part of it. */
static int quota_of_group(const char *root, const struct cgroup *group)
{
    struct text mounts;
    char *memory = quota_read_list(root, "mountinfo", &mounts);
    int quota = 0;

    if (!memory)
        return -ENOMEM;
    while (mounts.length > 0) {
        struct cgroup_directory directory;
        if (cgroup_parse_mount(text_take(&mounts, '\n'), group, &directory))
            quota = quota_tighter(quota, quota_of_ancestors(root, &directory, group->version));
    }
    free(memory);
    return quota;
}

int quota_read(const char *root)
{
    struct text membership;
    struct cgroup group;
    char *memory = quota_read_list(root, "cgroup", &membership);

    if (!memory)
        return -ENOMEM;
    int quota = cgroup_parse_membership(membership, &group) ? quota_of_group(root, &group) : 0;
    free(memory);
    return quota;
}
