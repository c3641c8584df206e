/* service.c: see service.h. */
#include "hardware/service.h"

#include "platform/system.h"

#include <stdlib.h>

/* systemd sets this variable for every service, and a container does not inherit it. */
bool service_is_filtered(void)
{
    return getenv("INVOCATION_ID") && system_filters_calls();
}
