/* os_thread.c: os_thread.h on pthreads. */
#include "platform/os_thread.h"

#include "platform/atomic.h"
#include "platform/clock.h"
#include "platform/loader.h"
#include "platform/stack.h"
#include "platform/thread_cancel.h"

#include <sched.h>
#include <string.h>

/* The C library takes this, and the thread-local storage, out of the stack. */
enum { THREAD_STACK_OVERHEAD = 256 * 1024 };

int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *), void *arg)
{
    sigset_t blocked, callers;
    sigemptyset(&blocked);
    signals_add_asynchronous(&blocked);

    pthread_attr_t attributes;
    size_t default_size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &default_size);
    size_t needed = stack_size + THREAD_STACK_OVERHEAD + loader_thread_local_size();
    if (needed > default_size)
        pthread_attr_setstacksize(&attributes, needed);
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
    return pthread_tryjoin_np(thread->handle, NULL) == 0;
}

void os_thread_name(const char *prefix, const char *suffix)
{
    char name[16]; /* the kernel's limit */
    size_t suffix_size = strlen(suffix) + 1, kept = strnlen(prefix, sizeof name - suffix_size);
    while (kept > 0 && (prefix[kept] & 0xC0) == 0x80) /* never half a UTF-8 character */
        kept--;
    memcpy(name, prefix, kept);
    memcpy(name + kept, suffix, suffix_size);
    pthread_setname_np(pthread_self(), name);
}

void os_thread_yield(void)
{
    sched_yield();
}

void os_thread_sleep(weir_time duration)
{
    DEFER_THREAD_CANCEL();
    struct timespec length = time_to_timespec(duration);
    clock_nanosleep(CLOCK_MONOTONIC, 0, &length, NULL);
}

void os_thread_get_signal_mask(sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
}

void os_thread_set_signal_mask(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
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
