/* os_thread.h: the operating system's threads. */
#ifndef PLATFORM_OS_THREAD_H
#define PLATFORM_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <weir.h>

struct os_thread {
    pthread_t handle;
};

/* Adds every signal but the profiler's, and those that a thread's own faults raise. */
static inline void signals_add_asynchronous(sigset_t *mask)
{
    sigset_t before = *mask;
    static const int kept[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT, SIGPROF};
    sigfillset(mask);
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++) {
        if (!sigismember(&before, kept[i]))
            sigdelset(mask, kept[i]);
    }
}

/* Starts a thread with at least stack_size of stack (0: the system's default). It blocks the
 * asynchronous signals until it sets its own mask. Returns 0 or a negative errno. */
int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *), void *arg);
void os_thread_join(struct os_thread *thread);
/* False if it has yet to end: the program's thread-local destructors may take any time. */
bool os_thread_try_join(struct os_thread *thread);

/* The rest concern the calling thread. */
void os_thread_name(const char *prefix, const char *suffix);
void os_thread_yield(void);
void os_thread_sleep(weir_time duration);
void os_thread_get_signal_mask(sigset_t *mask);
void os_thread_set_signal_mask(const sigset_t *mask);
/* Has the thread call farewell(arg) as it exits; every caller must pass the same function. */
bool os_thread_at_exit(void (*farewell)(void *), void *arg);

#endif
