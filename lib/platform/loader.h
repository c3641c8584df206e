/* loader.h: asks the dynamic loader about libraries that the program has loaded. It loads none. */
#ifndef PLATFORM_LOADER_H
#define PLATFORM_LOADER_H

#include "platform/compiler.h"

/* Any function. Cast it to its own type. */
typedef void (*loader_function)(void);

/* A function of the first library whose file is named `stem`, then '.' or '-' and anything.
 * NULL if there is none. That library then stays loaded. */
loader_function loader_find(const char *stem, const char *function);
/* Makes the library that holds this function stay loaded. */
void loader_keep(loader_function function);
/* At least the thread-local storage that each new thread has from its start. */
size_t loader_thread_local_size(void);

#endif
