/* settings.h: merges a pool's options with WEIR_WORKERS and WEIR_PIN. */
#ifndef HARDWARE_SETTINGS_H
#define HARDWARE_SETTINGS_H

#include <weir.h>

/* What the variables may be, for messages. */
#define SETTINGS_WORKERS_VALUES "auto, or a whole number from 0 to 4096"
#define SETTINGS_PIN_VALUES "auto, cores, on or off"
_Static_assert(WEIR_MAX_WORKERS == 4096, "SETTINGS_WORKERS_VALUES names the limit");

struct settings {
    int workers; /* 0: the hardware decides */
    bool workers_from_environment;
    weir_pinning pinning;
    bool insists_on_pins; /* WEIR_PIN is a yes, which is otherwise the same as auto */
};

/* Both allow spaces around the value, and take NULL or a blank as unset: 0, or WEIR_PIN_AUTO.
 * They return 0, or WEIR_BAD_WORKERS and WEIR_BAD_PIN with the result untouched. */
int settings_parse_workers(const char *value, int *workers);
int settings_parse_pinning(const char *value, weir_pinning *pinning);

/* An option that is set wins, and its variable is not read. -EINVAL for a bad option. */
int settings_resolve(struct settings *settings, int workers, weir_pinning pinning);
/* With no options. A wrong variable counts as unset, and the first call names it on stderr. */
struct settings settings_or_defaults(void);

#endif
