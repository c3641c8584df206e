/* cgroup.h: parses the kernel's text about control groups. No function here touches a file. */
#ifndef HARDWARE_CGROUP_H
#define HARDWARE_CGROUP_H

#include "hardware/text.h"

#include <limits.h>

/* The group that limits a process's CPU time. */
struct cgroup {
    int version; /* 1 or 2 */
    struct text path;
};

/* Where one mount shows that group. Its ancestors go up to the first mount_length bytes. */
struct cgroup_directory {
    char path[PATH_MAX];
    size_t mount_length;
};

/* Reads /proc/self/cgroup. False if the process is in no such group. */
bool cgroup_parse_membership(struct text membership, struct cgroup *group);
/* Reads one line of /proc/self/mountinfo. False unless it shows the group or an ancestor. */
bool cgroup_parse_mount(struct text line, const struct cgroup *group,
                        struct cgroup_directory *directory);
/* Thousandths of a CPU, rounded up; 0 for "max", "-1" or anything else that sets no limit. */
int cgroup_parse_quota(struct text runtime, struct text period);

#endif
