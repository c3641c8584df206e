/* service.c: see service.h. */
#include "hardware/service.h"

#include <stdlib.h>
#include <sys/prctl.h>

/* systemd sets this variable for every service, and a container does not inherit it. */
bool service_is_filtered(void)
{
    return getenv("INVOCATION_ID") && prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}
