/* loader.c: loader.h on dlopen. */
#include "platform/loader.h"

#include "platform/atomic.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LOADER_KEEP = RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE };

static bool loader_is_named(const char *path, const char *stem)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (name[length] == '.' || name[length] == '-');
}

#ifdef __APPLE__
#include "platform/loader_macos.h"
#else
#include <link.h>

/* Weak, so that weir needs no libdl. A program that lacks them has loaded nothing late. */
#pragma weak dlopen
#pragma weak dlsym

struct loader_search {
    const char *stem;
    char path[PATH_MAX];
};

/* The handle is never closed. */
static void *loader_open(const char *path)
{
    return dlopen && dlsym ? dlopen(path, LOADER_KEEP) : NULL;
}

static int loader_match(struct dl_phdr_info *library, size_t size, void *arg)
{
    struct loader_search *search = arg;
    const char *path = library->dlpi_name ? library->dlpi_name : "";
    (void)size;
    bool matches = loader_is_named(path, search->stem);
    if (matches)
        (void)snprintf(search->path, sizeof search->path, "%s", path);
    return matches;
}

bool loader_has(const char *stem)
{
    struct loader_search search = {.stem = stem};
    return dl_iterate_phdr(loader_match, &search) != 0;
}

loader_function loader_find(const char *stem, const char *function)
{
    struct loader_search search = {.stem = stem};
    void *library = dl_iterate_phdr(loader_match, &search) ? loader_open(search.path) : NULL;
    return library ? (loader_function)(uintptr_t)dlsym(library, function) : NULL;
}

struct loader_place {
    uintptr_t address;
    const char *path;
};

static int loader_locate(struct dl_phdr_info *library, size_t size, void *arg)
{
    struct loader_place *place = arg;
    (void)size;
    for (int index = 0; index < library->dlpi_phnum && !place->path; index++) {
        __typeof__(library->dlpi_phdr) segment = &library->dlpi_phdr[index];
        if (segment->p_type == PT_LOAD &&
            place->address - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            place->path = library->dlpi_name;
    }
    return place->path != NULL;
}

void loader_keep(loader_function function)
{
    struct loader_place place = {.address = (uintptr_t)function};
    /* The program itself has an empty name. */
    if (dl_iterate_phdr(loader_locate, &place) && *place.path)
        (void)loader_open(place.path);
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
#endif

/* weir's threads and exit handlers outlive a dlclose, also of a plugin that has weir linked in. A
 * constructor is the one place where the loader's lock is sure to be had. */
__attribute__((constructor)) static void loader_keep_weir(void)
{
    loader_keep(loader_keep_weir);
}
