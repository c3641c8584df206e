/* status.c: the calls that need no pool: messages, the version and the clock. */
#include "fixtures.h"

#include <ctype.h>
#include <string.h>

TEST(status, each_of_weirs_errors_has_a_message_of_its_own)
{
    static const int statuses[] = {0,        -EINVAL, -ENOMEM,    -EAGAIN, -ETIMEDOUT, -ECANCELED,
                                   -EDEADLK, -EPIPE,  -ESHUTDOWN, -EBADF,  -EMFILE};
    for (int i = 0; i < LENGTH_OF(statuses); i++) {
        const char *message = weir_strerror(statuses[i]);
        CHECK(message[0] != '\0');
        for (int other = 0; other < i; other++)
            CHECK(strcmp(message, weir_strerror(statuses[other])) != 0);
    }
}

TEST(status, any_number_has_a_message)
{
    static const int statuses[] = {INT_MIN, INT_MIN + 1, -99999, -4095, 1, FAILURE, INT_MAX};
    for (int i = 0; i < LENGTH_OF(statuses); i++)
        CHECK(weir_strerror(statuses[i])[0] != '\0');
}

TEST(status, the_version_is_three_numbers)
{
    const char *rest = weir_version();
    for (int part = 0; part < 3; part++) {
        CHECK(isdigit((unsigned char)*rest));
        rest += strspn(rest, "0123456789");
        CHECK_EQ(*rest++, part < 2 ? '.' : '\0');
    }
}

static weir_time read_monotonic_clock(void)
{
    struct timespec now;
    CHECK_EQ(clock_gettime(CLOCK_MONOTONIC, &now), 0);
    return WEIR_SECONDS(now.tv_sec) + now.tv_nsec;
}

TEST(status, time_is_the_monotonic_clock_in_nanoseconds)
{
    weir_time before = read_monotonic_clock();
    weir_time now = weir_now();
    CHECK_LE(before, now);
    CHECK_LE(now, read_monotonic_clock());
    CHECK_EQ(WEIR_US(3), 3000);
    CHECK_EQ(WEIR_MS(1.5), 1500000);
    CHECK_EQ(WEIR_SECONDS(5), 5000000000);
}
