/* coroutine.h: switches one thread between stacks, keeping sanitizers and debuggers informed.
 * What libraries keep for each thread but mean for the running code goes with a coroutine: the
 * floating-point mode, the locale, h_errno and C++ exceptions. */
#ifndef PLATFORM_COROUTINE_H
#define PLATFORM_COROUTINE_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/* Only glibc's switch keeps a shadow stack, which the compiler may have promised. musl has no
 * switch, and macOS deprecates its own. */
#if !(defined(__x86_64__) || defined(__aarch64__)) ||                                              \
    (defined(__GLIBC__) && (defined(WEIR_PLATFORM_POSIX) || (defined(__CET__) && (__CET__ & 2)) || \
                            defined(__ARM_FEATURE_GCS_DEFAULT)))
#define COROUTINE_USES_UCONTEXT 1
#include <ucontext.h>
#endif

struct coroutine {
#ifdef COROUTINE_USES_UCONTEXT
    ucontext_t registers;
#else
    void *stack_pointer; /* the registers are saved on the stack */
#endif
    void (*entry)(struct coroutine *self);
    const void *bottom;
    size_t size;
    locale_t locale;       /* its own, while another runs; 0 until it has run */
    locale_t first_locale; /* the thread's, in which new coroutines start */
    void *tsan_fiber;
    unsigned valgrind_stack;
    unsigned shown_size; /* how much of its stack LeakSanitizer has been told to search */
};

/* Stands for the calling thread's own stack, and takes its present locale for the first. It needs
 * no coroutine_destroy. */
void coroutine_adopt_thread(struct coroutine *coroutine);
/* The first switch to it calls entry, which must not return. */
void coroutine_create(struct coroutine *coroutine, void *bottom, size_t size,
                      void (*entry)(struct coroutine *self));
/* Abandons whatever frames are on its stack. */
void coroutine_destroy(struct coroutine *coroutine);
/* Returns when something switches back to `from`. */
void coroutine_switch(struct coroutine *from, struct coroutine *to);
/* Calls fn(arg) on the running coroutine, with as little of its state as a new one would have. */
void coroutine_call_apart(struct coroutine *running, void (*fn)(void *arg), void *arg);

#endif
