/* settings.c: merges a pool's options with WEIR_WORKERS and WEIR_PIN. */
#include "hardware/settings.h"

#include "hardware/text.h"

#include <stdlib.h>

int settings_parse_workers(const char *value, int *workers)
{
    struct text text = text_trim(text_of(value));
    int64_t number = text_to_number(text);

    if (text.length == 0)
        *workers = 0;
    else if (number >= 1 && number <= WEIR_MAX_WORKERS)
        *workers = (int)number;
    else
        return WEIR_BAD_WORKERS;
    return 0;
}

int settings_parse_pinning(const char *value, weir_pinning *pinning)
{
    struct text text = text_trim(text_of(value));

    if (text.length == 0 || text_equals_any_case(text, "auto"))
        *pinning = WEIR_PIN_AUTO;
    else if (text_equals_any_case(text, "off"))
        *pinning = WEIR_PIN_OFF;
    else if (text_equals_any_case(text, "cores"))
        *pinning = WEIR_PIN_CORES;
    else
        return WEIR_BAD_PIN;
    return 0;
}

int settings_resolve(struct settings *settings, int workers, weir_pinning pinning)
{
    if (workers < 0 || workers > WEIR_MAX_WORKERS || (unsigned)pinning > WEIR_PIN_CORES)
        return -EINVAL;

    *settings = (struct settings){.workers = workers, .pinning = pinning};
    if (workers == 0) {
        int status = settings_parse_workers(secure_getenv("WEIR_WORKERS"), &settings->workers);
        if (status != 0)
            return status;
        settings->workers_from_environment = settings->workers > 0;
    }
    if (pinning == WEIR_PIN_AUTO)
        return settings_parse_pinning(secure_getenv("WEIR_PIN"), &settings->pinning);
    return 0;
}

static void settings_warn(const char *name, const char *value, const char *expected)
{
    (void)fprintf(stderr, "weir: ignoring %s='%.40s': it must be %s\n", name, value, expected);
}

struct settings settings_or_defaults(void)
{
    const char *workers = secure_getenv("WEIR_WORKERS"), *pinning = secure_getenv("WEIR_PIN");
    struct settings settings = {.pinning = WEIR_PIN_AUTO};

    if (settings_parse_workers(workers, &settings.workers) != 0)
        settings_warn("WEIR_WORKERS", workers, SETTINGS_WORKERS_VALUES);
    if (settings_parse_pinning(pinning, &settings.pinning) != 0)
        settings_warn("WEIR_PIN", pinning, SETTINGS_PIN_VALUES);
    settings.workers_from_environment = settings.workers > 0;
    return settings;
}
