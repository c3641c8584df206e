/* shortage.c: the stand-ins for the system's calls. Their counts are relaxed, so that they order
 * nothing that TSan should find unordered. */
#include "shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#define GET(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define SET(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)
#define ADD(variable, value) atomic_fetch_add_explicit(&(variable), value, memory_order_relaxed)

enum { ADVICE_GUARD_INSTALL = 102, LASTING_MS = 100 };

static atomic_int requests_left, exhausted = NO_RESOURCE, unjoined_threads;
static atomic_int service_errors[SERVICE_COUNT], refusals[SERVICE_COUNT];
static atomic_bool is_lasting, ignores_advice;
static _Atomic int64_t mapped_bytes, began_at_ms;

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void shortage_begin(int nth, bool lasts)
{
    SET(is_lasting, lasts);
    SET(requests_left, nth);
}

void shortage_end(void)
{
    shortage_begin(0, false);
}

enum resource shortage_resource(void)
{
    return GET(exhausted);
}

void refuse_service(enum service service, int error)
{
    SET(service_errors[service], error);
}

static atomic_bool is_membarrier_slow;

void slow_down_membarrier(void)
{
    SET(is_membarrier_slow, true);
}

void ignore_advice(void)
{
    SET(ignores_advice, true);
}

int count_refusals(enum service service)
{
    return GET(refusals[service]);
}

int64_t count_mapped_bytes(void)
{
    return GET(mapped_bytes);
}

int count_unjoined_threads(void)
{
    return GET(unjoined_threads);
}

static bool is_short(enum resource resource, int error)
{
    if (ADD(requests_left, -1) == 1) {
        SET(began_at_ms, now_ms());
        SET(exhausted, resource);
    } else if (!GET(is_lasting) || GET(exhausted) != resource ||
               now_ms() - GET(began_at_ms) > LASTING_MS) {
        return false;
    }
    errno = error;
    return true;
}

static bool is_refused(enum service service)
{
    int error = GET(service_errors[service]);
    if (error) {
        ADD(refusals[service], 1);
        errno = error;
    }
    return error != 0;
}

#define STAND_IN(type, name, parameters)                                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

/* ---- Allocations ---- */

STAND_IN(void *, malloc, (size_t size))
{
    return is_short(ALLOCATION, ENOMEM) ? NULL : __real_malloc(size);
}

STAND_IN(void *, calloc, (size_t count, size_t size))
{
    return is_short(ALLOCATION, ENOMEM) ? NULL : __real_calloc(count, size);
}

STAND_IN(void *, realloc, (void *memory, size_t size))
{
    return is_short(ALLOCATION, ENOMEM) ? NULL : __real_realloc(memory, size);
}

STAND_IN(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return is_short(ALLOCATION, ENOMEM) ? NULL : __real_aligned_alloc(alignment, size);
}

STAND_IN(char *, strdup, (const char *text))
{
    return is_short(ALLOCATION, ENOMEM) ? NULL : __real_strdup(text);
}

STAND_IN(int, hwloc_topology_init, (hwloc_topology_t * topology))
{
    return is_short(ALLOCATION, ENOMEM) ? -1 : __real_hwloc_topology_init(topology);
}

#ifdef SHORT_OF_THREAD_KEYS
STAND_IN(int, pthread_key_create, (pthread_key_t * key, void (*farewell)(void *)))
{
    return is_short(ALLOCATION, EAGAIN) ? EAGAIN : __real_pthread_key_create(key, farewell);
}

STAND_IN(int, pthread_setspecific, (pthread_key_t key, const void *value))
{
    return is_short(ALLOCATION, ENOMEM) ? ENOMEM : __real_pthread_setspecific(key, value);
}
#endif

/* ---- Mappings, and the guards in them ---- */

STAND_IN(void *, mmap64, (void *address, size_t size, int access, int flags, int fd, off_t offset))
{
    void *mapping = is_short(MAPPING, ENOMEM)
                        ? MAP_FAILED
                        : __real_mmap64(address, size, access, flags, fd, offset);
    if (mapping != MAP_FAILED)
        ADD(mapped_bytes, (int64_t)size);
    return mapping;
}

STAND_IN(int, munmap, (void *address, size_t size))
{
    ADD(mapped_bytes, -(int64_t)size);
    return __real_munmap(address, size);
}

STAND_IN(int, mprotect, (void *address, size_t size, int access))
{
    return is_short(MAPPING, ENOMEM) ? -1 : __real_mprotect(address, size, access);
}

STAND_IN(int, madvise, (void *address, size_t size, int advice))
{
    if (advice == ADVICE_GUARD_INSTALL && (is_refused(GUARD_ADVICE) || is_short(MAPPING, ENOMEM)))
        return -1;
    return GET(ignores_advice) ? 0 : __real_madvise(address, size, advice);
}

/* ---- Threads ---- */

STAND_IN(int, pthread_create,
         (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg))
{
    int error = is_refused(NEW_THREADS) || is_short(THREAD, EAGAIN)
                    ? EAGAIN
                    : __real_pthread_create(thread, attributes, run, arg);
    ADD(unjoined_threads, error == 0);
    return error;
}

STAND_IN(int, pthread_join, (pthread_t thread, void **result))
{
    ADD(unjoined_threads, -1);
    return __real_pthread_join(thread, result);
}

STAND_IN(int, pthread_tryjoin_np, (pthread_t thread, void **result))
{
    int error = __real_pthread_tryjoin_np(thread, result);
    ADD(unjoined_threads, -(error == 0));
    return error;
}

/* ---- Descriptors ---- */

STAND_IN(int, open64, (const char *path, int flags))
{
    return is_short(DESCRIPTOR, EMFILE) ? -1 : __real_open64(path, flags);
}

STAND_IN(int, eventfd, (unsigned count, int flags))
{
    return is_short(DESCRIPTOR, EMFILE) ? -1 : __real_eventfd(count, flags);
}

STAND_IN(int, pipe2, (int ends[2], int flags))
{
    return is_short(DESCRIPTOR, EMFILE) ? -1 : __real_pipe2(ends, flags);
}

STAND_IN(int, epoll_create1, (int flags))
{
    return is_short(DESCRIPTOR, EMFILE) ? -1 : __real_epoll_create1(flags);
}

STAND_IN(int, epoll_ctl, (int epoll, int operation, int fd, struct epoll_event *event))
{
    return operation != EPOLL_CTL_DEL && is_short(DESCRIPTOR, ENOMEM)
               ? -1
               : __real_epoll_ctl(epoll, operation, fd, event);
}

/* ---- Services ---- */

STAND_IN(int, sched_getaffinity, (pid_t thread, size_t size, cpu_set_t *mask))
{
    return is_refused(READING_AFFINITY) ? -1 : __real_sched_getaffinity(thread, size, mask);
}

STAND_IN(int, sched_setaffinity, (pid_t thread, size_t size, const cpu_set_t *mask))
{
    return is_refused(PINNING) ? -1 : __real_sched_setaffinity(thread, size, mask);
}

/* No raw call has more than the six arguments of futex. */
STAND_IN(long, syscall, (long number, ...))
{
    long words[6] = {0};
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < (number == SYS_membarrier ? 3 : 6); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_membarrier && is_refused(MEMBARRIER))
        return -1;
    if (number == SYS_membarrier && GET(is_membarrier_slow))
        usleep(8000);
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
