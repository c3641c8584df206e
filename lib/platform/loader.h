/* loader.h: asks the dynamic loader about libraries that the program has loaded. It loads none. */
#ifndef PLATFORM_LOADER_H
#define PLATFORM_LOADER_H

#include "platform/compiler.h"

#include <stdbool.h>

/* Any function. Cast it to its own type. */
typedef void (*loader_function)(void);

/* Whether a library's file is named with one of the stems, then '.' or '-' and anything. The list
 * ends in NULL. */
bool loader_has(const char *const *stems);

/* The next two wait for the loader's lock. A plugin's constructor runs under that, and may use
 * weir, so hold no lock of weir's. */

/* A function of the first such library, which then stays loaded. NULL if there is none, or if a
 * fork may have left the loader unusable. */
loader_function loader_find(const char *const *stems, const char *function);
/* Makes the library that holds this function stay loaded. */
void loader_keep(loader_function function);

/* At least the thread-local storage that each new thread has from its start. */
size_t loader_thread_local_size(void);

void loader_after_fork_in_child(void);

#endif
