/* runtime.h: comes first in the simulated library, and turns its few direct calls to the C library,
 * and its compile-time choices, over to the simulator. */
#ifndef SIMULATOR_RUNTIME_H
#define SIMULATOR_RUNTIME_H

#include "platform/sanitizer.h"
#include "simulator/simulator.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define malloc(size) heap_allocate(size, __FILE__)
#define aligned_alloc(alignment, size) heap_allocate(size, __FILE__)
#define posix_memalign(memory, alignment, size) (*(memory) = heap_allocate(size, __FILE__), 0)
#define calloc(count, size) heap_allocate_zeroed((count) * (size), __FILE__)
#define realloc(memory, size) heap_reallocate(memory, size, __FILE__)
#define strdup(text) heap_copy_text(text, INT_MAX, __FILE__)
#define strndup(text, most) heap_copy_text(text, most, __FILE__)
#define free(memory) heap_free(memory)

#define eventfd(count, flags) event_open()
#define ppoll(fds, count, timeout, mask) events_poll(fds, count, timeout)
#define poll(fds, count, milliseconds)                                                             \
    events_poll(fds, count,                                                                        \
                &(struct timespec){(milliseconds) / 1000, WEIR_MS((milliseconds) % 1000)})
#define write(descriptor, bytes, size) ((void)(bytes), event_write(descriptor))
#define read(descriptor, bytes, size) ((void)(bytes), event_read(descriptor))
#define close(descriptor) event_close(descriptor)

#define syscall(number, command, ...) simulated_membarrier(command)
#define pthread_atfork(before, in_parent, in_child)                                                \
    ((void)(before), (void)(in_parent), (void)(in_child), 0)

/* Under a sanitizer, weir frees each block at once, which is what the simulator's heap needs. */
#define asan_is_present() (!machine.caches_blocks)
#undef DEBUG_BUILD
#define DEBUG_BUILD (machine.is_debug_build)

#endif
