/* service.h: tells whether pinning might kill the process. */
#ifndef HARDWARE_SERVICE_H
#define HARDWARE_SERVICE_H

#include <stdbool.h>

/* True in a systemd service that has a seccomp filter. A filter cannot be read, and the common
 * SystemCallFilter=~@resources kills a process that sets an affinity. Containers' filters allow it.
 */
bool service_is_filtered(void);

#endif
