/* file_tree.c: one temporary directory for each test. */
#include "file_tree.h"

#include "test.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[32];

const char *tree_root(void)
{
    if (!root[0]) {
        snprintf(root, sizeof root, "/tmp/weir-test-XXXXXX");
        CHECK(mkdtemp(root));
    }
    return root;
}

void tree_write(const char *path, const char *content)
{
    char whole[PATH_MAX];

    snprintf(whole, sizeof whole, "%s%s", tree_root(), path);
    for (char *slash = whole + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        CHECK(mkdir(whole, 0700) == 0 || errno == EEXIST);
        *slash = '/';
    }
    FILE *file = fopen(whole, "w");
    CHECK(file);
    CHECK(fputs(content, file) >= 0);
    CHECK_EQ(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void tree_remove(void)
{
    CHECK_EQ(nftw(tree_root(), remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
    root[0] = '\0';
}
