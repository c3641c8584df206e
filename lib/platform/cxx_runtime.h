/* cxx_runtime.h: the C++ exceptions that a thread is throwing or handling. A C++ runtime keeps them
 * for each thread, so fibers that share a thread would free and rethrow each other's. */
#ifndef PLATFORM_CXX_RUNTIME_H
#define PLATFORM_CXX_RUNTIME_H

#include <stdbool.h>

bool cxx_has_exceptions(void);
/* Calls fn(arg) with the thread's exceptions set aside. It must have none again on return. */
void cxx_call_without_exceptions(void (*fn)(void *arg), void *arg);

#endif
