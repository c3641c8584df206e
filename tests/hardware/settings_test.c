/* settings_test.c: WEIR_WORKERS and WEIR_PIN, as people type and mistype them. */
#include "fixtures.h"

#include "hardware/settings.h"

#include <stdlib.h>

static struct settings settings;

static int resolve_with(const char *workers, const char *pinning)
{
    CHECK_EQ(setenv("WEIR_WORKERS", workers, 1), 0);
    CHECK_EQ(setenv("WEIR_PIN", pinning, 1), 0);
    return settings_resolve(&settings, 0, WEIR_PIN_AUTO);
}

TEST(settings, workers_may_have_spaces_and_zeros_around)
{
    const char *const fours[] = {"4", " 4", "4 ", "\t4\r\n", "04", "0000000000000000000000004"};

    for (int i = 0; i < LENGTH_OF(fours); i++) {
        CHECK_EQ(resolve_with(fours[i], ""), 0);
        CHECK_EQ(settings.workers, 4);
        CHECK(settings.workers_from_environment);
    }
    CHECK_EQ(resolve_with("010", ""), 0);
    CHECK_EQ(settings.workers, 10);
    CHECK_EQ(resolve_with("4096", ""), 0);
    CHECK_EQ(settings.workers, WEIR_MAX_WORKERS);
}

TEST(settings, bad_workers_are_refused)
{
    const char *const values[] = {"off", "-1",  "4097",       "many",
                                  "4x",  "4 4", "4,2",        "1.5",
                                  "0x4", "1e2", "4294967300", "18446744073709551620"};

    for (int i = 0; i < LENGTH_OF(values); i++)
        CHECK_EQ(resolve_with(values[i], ""), WEIR_BAD_WORKERS);
}

TEST(settings, pinning_may_have_spaces_and_capitals)
{
    const struct {
        const char *value;
        weir_pinning pinning;
    } cases[] = {
        {"off", WEIR_PIN_OFF},     {"Off", WEIR_PIN_OFF},      {" OFF\n", WEIR_PIN_OFF},
        {"cores", WEIR_PIN_CORES}, {"Cores ", WEIR_PIN_CORES}, {"AUTO", WEIR_PIN_AUTO},
        {"0", WEIR_PIN_OFF},       {"No", WEIR_PIN_OFF},       {"false", WEIR_PIN_OFF},
        {"none", WEIR_PIN_OFF},    {"1", WEIR_PIN_AUTO},       {"on", WEIR_PIN_AUTO},
        {"yes ", WEIR_PIN_AUTO},   {"TRUE", WEIR_PIN_AUTO},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        CHECK_EQ(resolve_with("", cases[i].value), 0);
        CHECK(settings.pinning == cases[i].pinning);
    }
}

TEST(settings, bad_pinning_is_refused)
{
    const char *const values[] = {"of", "offf", "o ff", "core", "2", "off,cores", "\xC3\x96"};

    for (int i = 0; i < LENGTH_OF(values); i++)
        CHECK_EQ(resolve_with("", values[i]), WEIR_BAD_PIN);
}

TEST(settings, blank_means_unset)
{
    CHECK_EQ(resolve_with(" ", "\t"), 0);
    CHECK(settings.workers == 0 && !settings.workers_from_environment);
    CHECK(settings.pinning == WEIR_PIN_AUTO);
}

TEST(settings, zero_and_auto_leave_the_count_to_the_hardware)
{
    const char *const values[] = {"0", " 00", "auto", "Auto "};

    for (int i = 0; i < LENGTH_OF(values); i++) {
        CHECK_EQ(resolve_with(values[i], ""), 0);
        CHECK(settings.workers == 0 && !settings.workers_from_environment);
    }
}

TEST(settings, only_a_yes_insists_on_pins)
{
    CHECK_EQ(resolve_with("", "on"), 0);
    CHECK(settings.insists_on_pins);
    CHECK_EQ(resolve_with("", "auto"), 0);
    CHECK(!settings.insists_on_pins);
}

TEST(settings, an_option_wins_even_over_a_bad_variable)
{
    CHECK_EQ(resolve_with("many", "maybe"), WEIR_BAD_WORKERS);
    CHECK_EQ(settings_resolve(&settings, 3, WEIR_PIN_AUTO), WEIR_BAD_PIN);
    CHECK_EQ(settings_resolve(&settings, 3, WEIR_PIN_OFF), 0);
    CHECK(settings.workers == 3 && !settings.workers_from_environment);
    CHECK(settings.pinning == WEIR_PIN_OFF);
}

TEST(settings, bad_options_are_refused)
{
    CHECK_EQ(settings_resolve(&settings, -1, WEIR_PIN_AUTO), -EINVAL);
    CHECK_EQ(settings_resolve(&settings, WEIR_MAX_WORKERS + 1, WEIR_PIN_AUTO), -EINVAL);
    for (int pinning = -1; pinning <= 3; pinning += 4)
        CHECK_EQ(settings_resolve(&settings, 1, (weir_pinning)pinning), -EINVAL);
}
