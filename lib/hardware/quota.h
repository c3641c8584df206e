/* quota.h: finds how much CPU time the process's control group may use. */
#ifndef HARDWARE_QUOTA_H
#define HARDWARE_QUOTA_H

#include "hardware/text.h"

/* The tightest quota of the group and its visible ancestors, in thousandths of a CPU. 0 if there
 * is none or it cannot be read, or -ENOMEM. Every path is looked up under `root`: "" for real. */
int quota_read(const char *root);

/* Where the group was found. Zeroed, it is empty. */
struct quota_memo {
    struct text membership, mounts; /* each starts memory of its own */
    bool has_mounts;
};

/* Like quota_read, for one who asks often. The list of mounts can have thousands of lines, so it is
 * read again only when the process has moved to another group. */
int quota_follow(const char *root, struct quota_memo *memo);
void quota_forget(struct quota_memo *memo);

#endif
