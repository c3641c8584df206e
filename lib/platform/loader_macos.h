/* loader_macos.h: loader.h on dyld, included by loader.c alone. */
#ifndef PLATFORM_LOADER_MACOS_H
#define PLATFORM_LOADER_MACOS_H

#include <mach-o/dyld.h>

static const char *loader_path(const char *stem)
{
    const char *path;
    for (uint32_t index = 0; (path = _dyld_get_image_name(index)); index++) {
        if (loader_is_named(path, stem))
            return path;
    }
    return NULL;
}

bool loader_has(const char *stem)
{
    return loader_path(stem) != NULL;
}

loader_function loader_find(const char *stem, const char *function)
{
    const char *path = loader_path(stem);
    void *library = path ? dlopen(path, LOADER_KEEP) : NULL;
    return library ? (loader_function)(uintptr_t)dlsym(library, function) : NULL;
}

void loader_keep(loader_function function)
{
    Dl_info place;
    if (dladdr((void *)(uintptr_t)function, &place))
        (void)dlopen(place.dli_fname, LOADER_KEEP);
}

/* Thread-locals lie on the heap there. */
size_t loader_thread_local_size(void)
{
    return 0;
}

#endif
