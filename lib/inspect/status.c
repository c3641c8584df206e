/* status.c: words for a status, and the version. */
#include "hardware/settings.h"

#include <string.h>
#include <weir.h>

enum { HIGHEST_ERRNO = 4095 };

const char *weir_strerror(int status)
{
    switch (status) {
    case 0:
        return "Success";
    case WEIR_BAD_WORKERS:
        return "WEIR_WORKERS must be " SETTINGS_WORKERS_VALUES;
    case WEIR_BAD_PIN:
        return "WEIR_PIN must be " SETTINGS_PIN_VALUES;
    case WEIR_BREAK:
        return "A loop body returned WEIR_BREAK";
    case WEIR_STOP:
        return "A loop body returned WEIR_STOP";
    case -ETIMEDOUT:
        return "Timed out";
    case -ESHUTDOWN:
        return "The pool is being destroyed";
    case -ESTALE:
        return "Stale handle (weir's objects do not survive a fork)";
    default:
        return status < 0 && status >= -HIGHEST_ERRNO ? strerror(-status)
                                                      : "The program's own failure status";
    }
}

const char *weir_version(void)
{
    return WEIR_VERSION;
}
