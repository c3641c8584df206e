/* loader.c: loader.h on dlopen. */
#include "platform/loader.h"

#include "platform/atomic.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Weak, so that weir needs no libdl. A program that lacks them has loaded nothing late. */
#pragma weak dladdr
#pragma weak dlopen
#pragma weak dlsym

struct loader_search {
    const char *stem;
    char path[PATH_MAX];
};

/* The handle is never closed. */
static void *loader_open(const char *path)
{
    return dlopen && dlsym ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static int loader_match(struct dl_phdr_info *library, size_t size, void *arg)
{
    struct loader_search *search = arg;
    const char *path = library->dlpi_name ? library->dlpi_name : "", *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    size_t length = strlen(search->stem);
    (void)size;
    bool matches =
        strncmp(name, search->stem, length) == 0 && (name[length] == '.' || name[length] == '-');
    if (matches)
        (void)snprintf(search->path, sizeof search->path, "%s", path);
    return matches;
}

loader_function loader_find(const char *stem, const char *function)
{
    struct loader_search search = {.stem = stem};
    void *library = dl_iterate_phdr(loader_match, &search) ? loader_open(search.path) : NULL;
    return library ? (loader_function)(uintptr_t)dlsym(library, function) : NULL;
}

void loader_keep(loader_function function)
{
    Dl_info library;
    if (dladdr && dladdr((void *)(uintptr_t)function, &library))
        (void)loader_open(library.dli_fname);
}

static int loader_add_thread_locals(struct dl_phdr_info *library, size_t size, void *total)
{
    (void)size;
    for (int index = 0; index < library->dlpi_phnum; index++) {
        if (library->dlpi_phdr[index].p_type == PT_TLS)
            *(size_t *)total +=
                library->dlpi_phdr[index].p_memsz + library->dlpi_phdr[index].p_align;
    }
    return 0;
}

/* That is settled as the program starts, so the loader's lock need be taken only once. */
size_t loader_thread_local_size(void)
{
    static ATOMIC(size_t) known;
    size_t total = atomic_get(&known, RELAXED);
    if (total == 0) {
        (void)dl_iterate_phdr(loader_add_thread_locals, &total);
        atomic_set(&known, total, RELAXED);
    }
    return total;
}
