/* cgroup.c: parses the kernel's text about control groups; see cgroups(7) and proc(5). */
#include "hardware/cgroup.h"

#include "platform/compiler.h"

#include <string.h>

/* Each line is "id:controllers:path". On a host that mounts both versions, a controller that
 * version 1 holds is absent from version 2. */
COLD bool cgroup_parse_membership(struct text membership, struct cgroup *group)
{
    bool found = false;

    while (membership.length > 0) {
        struct text rest = text_take(&membership, '\n');
        struct text id = text_take(&rest, ':');
        struct text controllers = text_take(&rest, ':');

        if (rest.length == 0 || rest.start[0] != '/')
            continue;
        if (text_lists(controllers, "cpu")) {
            *group = (struct cgroup){.version = 1, .path = rest};
            return true;
        }
        if (text_equals(id, "0") && controllers.length == 0) {
            *group = (struct cgroup){.version = 2, .path = rest};
            found = true;
        }
    }
    return found;
}

/* The byte that a leading "\ooo" stands for, or 0 if there is none. */
static char cgroup_escaped_byte(const char *at, size_t length)
{
    int byte = 0;

    if (length < 4 || at[0] != '\\')
        return 0;
    for (int i = 1; i < 4; i++) {
        if (at[i] < '0' || at[i] > '7')
            return 0;
        byte = byte * 8 + (at[i] - '0');
    }
    return (char)(byte <= UCHAR_MAX ? byte : 0);
}

/* mountinfo writes the spaces, tabs, newlines and backslashes of a path in octal. */
static bool cgroup_unescape(struct text field, char path[PATH_MAX])
{
    size_t length = 0;

    for (size_t i = 0; i < field.length; i++) {
        char escaped = cgroup_escaped_byte(field.start + i, field.length - i);
        if (length == PATH_MAX - 1)
            return false;
        path[length++] = (char)(escaped ? escaped : field.start[i]);
        i += escaped ? 3 : 0;
    }
    path[length] = '\0';
    return path[0] == '/';
}

/* The next name in a path; empty at its end. */
static struct text cgroup_take_name(struct text *path)
{
    struct text name = {path->start, 0};

    while (name.length == 0 && path->length > 0)
        name = text_take(path, '/');
    return name;
}

/* Makes *path relative to a mount's root. False if the group lies outside the mount.
 *
 * In a cgroup namespace both are relative to the namespace's root, and either may start with "..".
 * A root that climbs higher than the path does is an ancestor of the group, but the names between
 * the two are hidden, so only the mount point itself can be read. */
static bool cgroup_strip_root(struct text *path, struct text root)
{
    for (struct text name; (name = cgroup_take_name(&root)).length > 0;) {
        struct text own = cgroup_take_name(path);
        bool same = own.length == name.length && memcmp(own.start, name.start, name.length) == 0;

        if (!same && !text_equals(name, ".."))
            return false;
        if (!same)
            path->length = 0;
    }
    return true;
}

static bool cgroup_append_path(char directory[PATH_MAX], struct text path)
{
    size_t length = strlen(directory);

    if (memchr(path.start, '\0', path.length))
        return false;
    for (struct text name; (name = cgroup_take_name(&path)).length > 0;) {
        if (text_equals(name, "..") || length + 1 + name.length >= PATH_MAX)
            return false;
        directory[length++] = '/';
        memcpy(directory + length, name.start, name.length);
        length += name.length;
    }
    directory[length] = '\0';
    return true;
}

/* What follows a mount point is "options [optional fields] - type source super-options". */
static bool cgroup_mount_has_version(struct text rest, int version)
{
    while (rest.length > 0 && !text_equals(text_take(&rest, ' '), "-"))
        continue;
    struct text type = text_take(&rest, ' ');
    text_take(&rest, ' ');

    if (version == 2)
        return text_equals(type, "cgroup2");
    return text_equals(type, "cgroup") && text_lists(rest, "cpu");
}

/* A line starts "id parent device root mount-point". */
COLD bool cgroup_parse_mount(struct text line, const struct cgroup *group,
                             struct cgroup_directory *directory)
{
    for (int field = 0; field < 3; field++)
        text_take(&line, ' ');
    struct text root = text_take(&line, ' ');
    struct text mount_point = text_take(&line, ' ');
    struct text path = group->path;
    char *buffer = directory->path; /* holds the root first, then the result */

    if (!cgroup_mount_has_version(line, group->version) || !cgroup_unescape(root, buffer) ||
        !cgroup_strip_root(&path, text_of(buffer)) || !cgroup_unescape(mount_point, buffer))
        return false;
    directory->mount_length = strlen(buffer);
    return cgroup_append_path(buffer, path);
}

COLD int cgroup_parse_quota(struct text runtime, struct text period)
{
    int64_t allowed = text_to_number(runtime);
    int64_t in_every = text_to_number(period);

    /* The kernel keeps a runtime below 2^44 microseconds, so the product below fits. */
    if (allowed <= 0 || in_every <= 0 || allowed > INT64_MAX / 1000)
        return 0;
    int64_t millicpus = (allowed * 1000 - 1) / in_every + 1;
    return millicpus < INT_MAX ? (int)millicpus : INT_MAX;
}
