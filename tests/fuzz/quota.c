/* quota.c: fuzzes the parser of cpu.max, which also reads version 1's two files. */
#include "fuzz.h"

#include "hardware/cgroup.h"

__extension__ typedef __int128 wide;

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct text period_text = {data, size};
    struct text runtime_text = text_take(&period_text, ' ');
    wide runtime = reference_number(runtime_text);
    wide period = reference_number(period_text);
    wide expected = 0;

    REQUIRE(text_to_number(runtime_text) == runtime && text_to_number(period_text) == period);
    if (runtime > 0 && period > 0 && runtime * 1000 <= INT64_MAX)
        expected = (runtime * 1000 + period - 1) / period;
    REQUIRE(cgroup_parse_quota(runtime_text, period_text) ==
            (expected < INT_MAX ? expected : INT_MAX));
    return 0;
}
