/* os_thread.h: the operating system's threads. */
#ifndef PLATFORM_OS_THREAD_H
#define PLATFORM_OS_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <weir.h>

struct os_thread {
    pthread_t handle;
};

struct stack_bounds {
    uintptr_t bottom, top;
};

/* What the kernel schedules a thread by. A new thread inherits it. */
struct os_priority {
    int policy, level, nice;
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

/* Starts a thread with stack_size of stack and the headroom, whatever the system's default. It
 * blocks the asynchronous signals until it sets its own mask. Returns 0 or a negative errno. */
int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *), void *arg);
void os_thread_join(struct os_thread *thread);
/* False if it has yet to end: the program's thread-local destructors may take any time. */
bool os_thread_try_join(struct os_thread *thread);

/* The rest concern the calling thread. */
void os_thread_name(const char *prefix, const char *suffix);
struct os_priority os_thread_priority(void);
/* Both bounds are 1 if the system will not say. */
struct stack_bounds os_thread_stack(void);
/* Gives the thread an empty table of descriptors, apart from the program's. False if it cannot. */
bool os_thread_leave_descriptors(void);
void os_thread_yield(void);
void os_thread_sleep(weir_time duration);
void os_thread_get_signal_mask(sigset_t *mask);
void os_thread_set_signal_mask(const sigset_t *mask);
void os_thread_swap_signal_mask(const sigset_t *mask, sigset_t *earlier);
/* Has the thread call farewell(arg) as it exits; every caller must pass the same function. */
bool os_thread_at_exit(void (*farewell)(void *), void *arg);

#endif
