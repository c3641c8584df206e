/* quota.c: finds how much CPU time the process's control group may use. */
#include "hardware/quota.h"

#include "hardware/cgroup.h"
#include "platform/compiler.h"
#include "platform/system_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUOTA_VALUE_BYTES = 64 };

static int quota_open(const char *root, const char *directory, const char *name)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s%s/%s", root, directory, name) >= (int)sizeof path)
        return -1;
    return system_file_open(path);
}

/* Returns less than `size` only at the end of the file, or on an error. */
static size_t quota_fill(int file, char *buffer, size_t size)
{
    size_t length = 0;

    for (ssize_t got;
         length < size && (got = system_file_read(file, buffer + length, size - length)) > 0;)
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
        system_file_close(file);
    }
    return value;
}

/* /proc/self is the main thread's, and says nothing once that has ended. */
static int quota_open_own(const char *root, const char *name)
{
    int file = quota_open(root, "/proc/thread-self", name);

    return file >= 0 ? file : quota_open(root, "/proc/self", name);
}

/* Reads a file of /proc, which has no size to ask for. Returns the memory to free, or NULL
 * if it ran out. A missing file reads as empty. */
static char *quota_read_list(const char *root, const char *name, struct text *list)
{
    int file = quota_open_own(root, name);
    size_t size = BUFSIZ;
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
        system_file_close(file);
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

/* Moves the lines that show the group to the front of the memory, and returns those. */
static struct text quota_select_mounts(char *memory, struct text mounts, const struct cgroup *group)
{
    size_t length = 0;

    while (mounts.length > 0) {
        struct cgroup_directory directory;
        struct text line = text_take(&mounts, '\n');
        if (!cgroup_parse_mount(line, group, &directory))
            continue;
        memmove(memory + length, line.start, line.length);
        length += line.length;
        memory[length++] = '\n'; /* a list never fills its memory */
    }
    return (struct text){memory, length};
}

/* A hierarchy may be mounted many times, each showing a different part of it. */
static int quota_of_group(const char *root, struct text mounts, const struct cgroup *group)
{
    int quota = 0;

    while (mounts.length > 0) {
        struct cgroup_directory directory;
        if (cgroup_parse_mount(text_take(&mounts, '\n'), group, &directory))
            quota = quota_tighter(quota, quota_of_ancestors(root, &directory, group->version));
    }
    return quota;
}

static bool quota_knows_mounts(const struct quota_memo *memo, struct text membership)
{
    return memo->has_mounts && memo->membership.length == membership.length &&
           memcmp(memo->membership.start, membership.start, membership.length) == 0;
}

/* Returns 0 or -ENOMEM. */
static int quota_learn_mounts(const char *root, struct quota_memo *memo, const struct cgroup *group)
{
    struct text all;
    char *memory = quota_read_list(root, "mountinfo", &all);

    if (!memory)
        return -ENOMEM;
    memo->mounts = quota_select_mounts(memory, all, group);
    /* An empty list was not read, perhaps for want of a descriptor. */
    memo->has_mounts = all.length > 0;
    return 0;
}

COLD int quota_follow(const char *root, struct quota_memo *memo)
{
    struct text membership;
    struct cgroup group;

    if (!quota_read_list(root, "cgroup", &membership))
        return -ENOMEM;
    bool knows_mounts = quota_knows_mounts(memo, membership);
    if (knows_mounts)
        free((void *)memo->membership.start);
    else
        quota_forget(memo);
    memo->membership = membership;
    if (!cgroup_parse_membership(membership, &group))
        return 0;
    int status = knows_mounts ? 0 : quota_learn_mounts(root, memo, &group);
    return status != 0 ? status : quota_of_group(root, memo->mounts, &group);
}

void quota_forget(struct quota_memo *memo)
{
    free((void *)memo->membership.start);
    free((void *)memo->mounts.start);
    *memo = (struct quota_memo){0};
}

COLD int quota_read(const char *root)
{
    struct quota_memo memo = {0};
    int quota = quota_follow(root, &memo);

    quota_forget(&memo);
    return quota;
}
