/* loader_macos.h: loader.h on dyld, included by loader.c alone. */
#ifndef PLATFORM_LOADER_MACOS_H
#define PLATFORM_LOADER_MACOS_H

#include <mach-o/dyld.h>

static void *loader_open(const char *path)
{
    return dlopen(path, LOADER_KEEP);
}

static bool loader_search(struct loader_search *search)
{
    const char *path;
    for (uint32_t index = 0; (path = _dyld_get_image_name(index)); index++) {
        if (loader_consider(search, path))
            return true;
    }
    return false;
}

void loader_keep(loader_function function)
{
    Dl_info place;
    if (dladdr((void *)(uintptr_t)function, &place))
        (void)loader_open(place.dli_fname);
}

/* Thread-locals lie on the heap there. */
size_t loader_thread_local_size(void)
{
    return 0;
}

#endif
