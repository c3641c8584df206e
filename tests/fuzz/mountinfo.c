/* mountinfo.c: fuzzes the parser of /proc/self/mountinfo. An input is a group's path on one line,
 * and then a mount. */
#include "fuzz.h"

#include "hardware/cgroup.h"

/* The walk through a group's ancestors starts inside the mount, and never climbs out of it. */
static void check_mount(struct text line, struct cgroup group)
{
    struct cgroup_directory directory;

    if (!cgroup_parse_mount(line, &group, &directory))
        return;
    size_t length = strnlen(directory.path, PATH_MAX);
    REQUIRE(length < PATH_MAX && directory.path[0] == '/');
    REQUIRE(directory.mount_length >= 1 && directory.mount_length <= length);

    const char *inside = directory.path + directory.mount_length;
    REQUIRE(*inside == '\0' || *inside == '/');
    REQUIRE(!strstr(inside, "/../"));
    REQUIRE(strlen(inside) < 3 || strcmp(directory.path + length - 3, "/..") != 0);
}

/* Any path, once escaped as the kernel does it, comes back as it was. */
static void check_round_trip(const char *name)
{
    char line[4 * PATH_MAX + 64];
    char *end = stpcpy(line, "1 2 0:3 / /");
    struct cgroup_directory directory;

    if (strlen(name) > PATH_MAX)
        return;
    for (const char *at = name; *at; at++)
        end += strchr(" \t\n\\", *at) ? sprintf(end, "\\%03o", *at) : sprintf(end, "%c", *at);
    stpcpy(end, " rw - cgroup2 none rw");

    bool parsed = cgroup_parse_mount(text_of(line), &(struct cgroup){2, text_of("/")}, &directory);
    REQUIRE(parsed == (1 + strlen(name) < PATH_MAX));
    REQUIRE(!parsed || strcmp(directory.path + 1, name) == 0);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    struct text line = {data, size};
    char *whole = string_of(line);
    struct text path = text_take(&line, '\n');

    check_mount(line, (struct cgroup){1, path});
    check_mount(line, (struct cgroup){2, path});
    check_round_trip(whole);
    free(whole);
    return 0;
}
