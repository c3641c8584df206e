/* os_thread.c: os_thread.h on pthreads. */
#include "platform/os_thread.h"

#include "platform/atomic.h"
#include "platform/clock.h"
#include "platform/loader.h"
#include "platform/stack.h"
#include "platform/system_file.h"
#include "platform/thread_cancel.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/auxv.h>
#include <sys/syscall.h>
#elif defined(__FreeBSD__)
#include <pthread_np.h>
#endif

COLD int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *),
                         void *arg)
{
    sigset_t blocked, callers;
    sigemptyset(&blocked);
    signals_add_asynchronous(&blocked);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* macOS refuses a size that is not whole pages. */
    pthread_attr_setstacksize(&attributes, stack_round_to_pages(stack_size + THREAD_STACK_HEADROOM +
                                                                loader_thread_local_size()));
    pthread_attr_setguardsize(&attributes, STACK_GUARD_SIZE);

    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    int error = pthread_create(&thread->handle, &attributes, run, arg);
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    return -error;
}

void os_thread_join(struct os_thread *thread)
{
    DEFER_THREAD_CANCEL();
    pthread_join(thread->handle, NULL);
}

bool os_thread_try_join(struct os_thread *thread)
{
#ifdef __linux__
    return pthread_tryjoin_np(thread->handle, NULL) == 0;
#else
#ifdef __APPLE__
    bool has_ended = pthread_kill(thread->handle, 0) == ESRCH;
#else
    bool has_ended = pthread_peekjoin_np(thread->handle, NULL) == 0;
#endif
    if (has_ended)
        os_thread_join(thread);
    return has_ended;
#endif
}

void os_thread_name(const char *prefix, const char *suffix)
{
    char name[16]; /* the kernel's limit */
    size_t suffix_size = strlen(suffix) + 1, kept = strnlen(prefix, sizeof name - suffix_size);
    while (kept > 0 && (prefix[kept] & 0xC0) == 0x80) /* never half a UTF-8 character */
        kept--;
    memcpy(name, prefix, kept);
    memcpy(name + kept, suffix, suffix_size);
#ifdef __APPLE__
    pthread_setname_np(name);
#else
    pthread_setname_np(pthread_self(), name);
#endif
}

struct os_priority os_thread_priority(void)
{
    struct sched_param parameters = {0};
    int policy = 0;
#ifdef __linux__
    /* musl's functions for these two calls always fail. */
    (void)syscall(SYS_sched_getparam, 0, &parameters);
    policy = (int)syscall(SYS_sched_getscheduler, 0);
#else
    (void)pthread_getschedparam(pthread_self(), &policy, &parameters);
#endif
    return (struct os_priority){policy, parameters.sched_priority, getpriority(PRIO_PROCESS, 0)};
}

#ifdef __APPLE__
struct stack_bounds os_thread_stack(void)
{
    uintptr_t top = (uintptr_t)pthread_get_stackaddr_np(pthread_self());
    return (struct stack_bounds){top - pthread_get_stacksize_np(pthread_self()), top};
}
#else
static int os_thread_describe(pthread_attr_t *attributes)
{
#ifdef __FreeBSD__
    int error = pthread_attr_init(attributes);
    if (!error && (error = pthread_attr_get_np(pthread_self(), attributes)))
        pthread_attr_destroy(attributes);
    return error;
#else
    return pthread_getattr_np(pthread_self(), attributes);
#endif
}

/* For the main thread, glibc reads /proc/self/maps, which takes longer than starting a thread. But
 * the program's name lies at the top of that stack, and a usual limit has room below it. */
static bool os_thread_is_on_main_stack(struct stack_bounds *bounds)
{
#if defined(__GLIBC__) && defined(__linux__)
    const char *name = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    struct rlimit limit;
    if (name && getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur <= 1 << 23) {
        bounds->top = stack_round_to_pages((uintptr_t)name + strlen(name) + sizeof name);
        bounds->bottom = bounds->top - limit.rlim_cur;
        return frame > bounds->bottom && frame < bounds->top;
    }
#endif
    (void)bounds;
    return false;
}

struct stack_bounds os_thread_stack(void)
{
    DEFER_THREAD_CANCEL();
    struct stack_bounds bounds;
    if (os_thread_is_on_main_stack(&bounds))
        return bounds;
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (os_thread_describe(&attributes) != 0)
        return (struct stack_bounds){1, 1};
    pthread_attr_getstack(&attributes, &bottom, &size);
    pthread_attr_destroy(&attributes);
    return (struct stack_bounds){(uintptr_t)bottom, (uintptr_t)bottom + size};
}
#endif

bool os_thread_leave_descriptors(void)
{
#ifdef __linux__
    enum { CALL_CLOSE_RANGE = 436, UNSHARE_FIRST = 2 }; /* Linux 5.9, on every architecture */
    if (syscall(CALL_CLOSE_RANGE, 0, ~0U, UNSHARE_FIRST) != 0)
        return false;
    system_file_note_own_table();
    return true;
#else
    return false;
#endif
}

void os_thread_yield(void)
{
    sched_yield();
}

void os_thread_sleep(weir_time duration)
{
    DEFER_THREAD_CANCEL();
    struct timespec length = time_to_timespec(duration);
    nanosleep(&length, NULL);
}

void os_thread_get_signal_mask(sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
}

void os_thread_set_signal_mask(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void os_thread_swap_signal_mask(const sigset_t *mask, sigset_t *earlier)
{
    pthread_sigmask(SIG_SETMASK, mask, earlier);
}

/* It takes no lock, which a fork's child could inherit held. */
bool os_thread_at_exit(void (*farewell)(void *), void *arg)
{
    static ATOMIC(uint64_t) shared_key; /* plus one; 0 until it is made */
    /* Acquire: pairs with the swap below. */
    uint64_t known = atomic_get(&shared_key, ACQUIRE);
    if (known == 0) {
        pthread_key_t key;
        if (pthread_key_create(&key, farewell) != 0)
            return false;
        if (atomic_cas(&shared_key, &known, (uint64_t)key + 1, ACQ_REL))
            known = (uint64_t)key + 1;
        else
            pthread_key_delete(key);
    }
    return pthread_setspecific((pthread_key_t)(known - 1), arg) == 0;
}
