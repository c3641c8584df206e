/* membership.c: fuzzes the parser of /proc/self/cgroup. */
#include "fuzz.h"

#include "hardware/cgroup.h"

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct cgroup group;

    if (!cgroup_parse_membership((struct text){data, size}, &group))
        return 0;

    /* The path is the whole of a line's last field. */
    const char *start = group.path.start;
    const char *end = start + group.path.length;
    REQUIRE(start >= data + 3 && start < end && end <= data + size);
    REQUIRE(start[-1] == ':' && start[0] == '/');
    REQUIRE(!memchr(start, '\n', group.path.length));
    REQUIRE(end == data + size || *end == '\n');
    if (group.version == 2)
        REQUIRE(memcmp(start - 3, "0::", 3) == 0);
    else
        REQUIRE(group.version == 1 && memmem(data, (size_t)(start - data), "cpu", 3));
    return 0;
}
