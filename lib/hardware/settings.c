/* settings.c: merges a pool's options with WEIR_WORKERS and WEIR_PIN. */
#include "hardware/settings.h"

#include "hardware/text.h"
#include "platform/atomic.h"
#include "platform/system.h"

#include <stdlib.h>

COLD int settings_parse_workers(const char *value, int *workers)
{
    struct text text = text_trim(text_of(value));
    int64_t number = text_to_number(text);

    if (text.length == 0 || text_equals_any_case(text, "auto"))
        *workers = 0;
    else if (number >= 0 && number <= WEIR_MAX_WORKERS)
        *workers = (int)number;
    else
        return WEIR_BAD_WORKERS;
    return 0;
}

COLD int settings_parse_pinning(const char *value, weir_pinning *pinning)
{
    struct text text = text_trim(text_of(value));

    if (text.length == 0 || text_equals_any_case(text, "auto") || text_means_yes(text))
        *pinning = WEIR_PIN_AUTO;
    else if (text_means_no(text))
        *pinning = WEIR_PIN_OFF;
    else if (text_equals_any_case(text, "cores"))
        *pinning = WEIR_PIN_CORES;
    else
        return WEIR_BAD_PIN;
    return 0;
}

static int settings_read_workers(struct settings *settings)
{
    int status = settings_parse_workers(system_setting("WEIR_WORKERS"), &settings->workers);

    settings->workers_from_environment = settings->workers > 0;
    return status;
}

static int settings_read_pinning(struct settings *settings)
{
    const char *value = system_setting("WEIR_PIN");

    settings->insists_on_pins = text_means_yes(text_of(value));
    return settings_parse_pinning(value, &settings->pinning);
}

COLD int settings_resolve(struct settings *settings, int workers, weir_pinning pinning)
{
    if (workers < 0 || workers > WEIR_MAX_WORKERS || (unsigned)pinning > WEIR_PIN_CORES)
        return -EINVAL;

    *settings = (struct settings){.workers = workers, .pinning = pinning};
    int status = workers == 0 ? settings_read_workers(settings) : 0;
    return status == 0 && pinning == WEIR_PIN_AUTO ? settings_read_pinning(settings) : status;
}

static void settings_warn(const char *name, const char *expected)
{
    const char *value = system_setting(name);

    (void)fprintf(stderr, "weir: ignoring %s='%.40s': it must be %s\n", name, value ? value : "",
                  expected);
}

COLD struct settings settings_or_defaults(void)
{
    static ATOMIC(bool) has_read;
    struct settings settings = {.pinning = WEIR_PIN_AUTO};
    bool warns = !atomic_swap(&has_read, true, RELAXED);

    if (settings_read_workers(&settings) != 0 && warns)
        settings_warn("WEIR_WORKERS", SETTINGS_WORKERS_VALUES);
    if (settings_read_pinning(&settings) != 0 && warns)
        settings_warn("WEIR_PIN", SETTINGS_PIN_VALUES);
    return settings;
}
