/* quota.h: finds how much CPU time the process's control group may use. */
#ifndef HARDWARE_QUOTA_H
#define HARDWARE_QUOTA_H

/* The tightest quota of the group and its visible ancestors, in thousandths of a CPU. 0 if there
 * is none or it cannot be read, or -ENOMEM. Every path is looked up under `root`: "" for real. */
int quota_read(const char *root);

#endif
