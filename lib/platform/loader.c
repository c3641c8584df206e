/* loader.c: loader.h on dlopen. */
#include "platform/loader.h"

#include "platform/atomic.h"
#include "platform/system_file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { LOADER_KEEP = RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE };

struct loader_search {
    const char *const *stems;
    char path[PATH_MAX]; /* of the library that was found */
};

static bool loader_may_be_stuck;

/* If any thread was inside glibc's loader at the fork, then in the child dl_iterate_phdr hangs, and
 * dlopen aborts. */
void loader_after_fork_in_child(void)
{
#ifdef __GLIBC__
    loader_may_be_stuck = true;
#endif
}

static bool loader_consider(struct loader_search *search, const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (const char *const *stem = search->stems; *stem; stem++) {
        size_t length = strlen(*stem);
        if (strncmp(name, *stem, length) == 0 && (name[length] == '.' || name[length] == '-')) {
            (void)snprintf(search->path, sizeof search->path, "%s", path);
            return true;
        }
    }
    return false;
}

#ifdef __APPLE__
#include "platform/loader_macos.h"
#else
#include <link.h>

/* Weak, so that weir needs no libdl. A program that lacks them has loaded nothing late. */
#pragma weak dlopen
#pragma weak dlsym

/* The handle is never closed. */
static void *loader_open(const char *path)
{
    return dlopen && dlsym ? dlopen(path, LOADER_KEEP) : NULL;
}

static int loader_match(struct dl_phdr_info *library, size_t size, void *search)
{
    (void)size;
    return loader_consider(search, library->dlpi_name ? library->dlpi_name : "");
}

static COLD bool loader_search_mappings(struct loader_search *search)
{
    int file = system_file_open("/proc/self/maps");
    FILE *mappings = file < 0 ? NULL : fdopen(file, "r");
    if (!mappings) {
        system_file_close(file);
        return false;
    }
    bool is_found = false;
    for (char line[PATH_MAX]; !is_found && fgets(line, sizeof line, mappings);) {
        line[strcspn(line, "\n")] = '\0';
        const char *path = strchr(line, '/');
        is_found = path && loader_consider(search, path);
    }
    (void)fclose(mappings);
    return is_found;
}

static bool loader_search(struct loader_search *search)
{
    return loader_may_be_stuck ? loader_search_mappings(search)
                               : dl_iterate_phdr(loader_match, search) != 0;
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

bool loader_has(const char *const *stems)
{
    return loader_search(&(struct loader_search){.stems = stems});
}

loader_function loader_find(const char *const *stems, const char *function)
{
    struct loader_search search = {.stems = stems};
    void *library =
        !loader_may_be_stuck && loader_search(&search) ? loader_open(search.path) : NULL;
    return library ? (loader_function)(uintptr_t)dlsym(library, function) : NULL;
}

/* weir's threads and exit handlers outlive a dlclose, also of a plugin that has weir linked in. A
 * constructor is the one place where the loader's lock is sure to be had. */
__attribute__((constructor)) static void loader_keep_weir(void)
{
    loader_keep(loader_keep_weir);
    (void)loader_thread_local_size(); /* a child of fork could not ask */
}
