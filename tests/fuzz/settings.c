/* settings.c: fuzzes the parsers of WEIR_WORKERS and WEIR_PIN against the C library's. */
#include "fuzz.h"

#include "hardware/settings.h"

#include <strings.h>

enum { UNTOUCHED = -7 };

static void check_workers(const char *value)
{
    long long number = reference_number(text_of(value));
    char word[8] = "auto";
    char letter;
    bool one_word = sscanf(value, "%7s %c", word, &letter) < 2;
    int workers = UNTOUCHED;
    int status = settings_parse_workers(value, &workers);

    if (one_word && strcasecmp(word, "auto") == 0)
        REQUIRE(status == 0 && workers == 0);
    else if (number >= 0 && number <= WEIR_MAX_WORKERS)
        REQUIRE(status == 0 && workers == number);
    else
        REQUIRE(status == WEIR_BAD_WORKERS && workers == UNTOUCHED);
}

static void check_pinning(const char *value)
{
    static const char *const names[][9] = {
        [WEIR_PIN_AUTO] = {"auto", "1", "on", "y", "yes", "true", "enable", "enabled"},
        [WEIR_PIN_OFF] = {"0", "off", "n", "no", "false", "disable", "disabled", "none"},
        [WEIR_PIN_CORES] = {"cores"}};
    char word[16] = "auto";
    char letter;
    bool one_word = sscanf(value, "%15s %c", word, &letter) < 2;
    weir_pinning pinning;
    int status = settings_parse_pinning(value, &pinning);

    for (unsigned mode = 0; mode <= WEIR_PIN_CORES; mode++) {
        for (const char *const *name = names[mode]; one_word && *name; name++) {
            if (strcasecmp(word, *name) == 0) {
                REQUIRE(status == 0 && pinning == mode);
                return;
            }
        }
    }
    REQUIRE(status == WEIR_BAD_PIN);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    char *value = string_of((struct text){data, size});

    check_workers(value);
    check_pinning(value);
    free(value);
    return 0;
}
