/* coroutine.c: the bookkeeping around a switch; switch_*.h hold the switch itself. */
#include "platform/coroutine.h"

#include "platform/cxx_runtime.h"
#include "platform/float_mode.h"
#include "platform/sanitizer.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

static void coroutine_begin(struct coroutine *from, struct coroutine *self);

#if defined(COROUTINE_USES_UCONTEXT)
#include "platform/switch_ucontext.h"
#elif defined(__x86_64__)
#include "platform/switch_x86_64.h"
#else
#include "platform/switch_aarch64.h"
#endif

static void coroutine_begin(struct coroutine *from, struct coroutine *self)
{
    /* This is also how a thread's own coroutine learns its bounds. */
    if (asan_is_present())
        __sanitizer_finish_switch_fiber(NULL, &from->bottom, &from->size);
    self->entry(self);
}

void coroutine_adopt_thread(struct coroutine *coroutine)
{
    coroutine->first_locale = uselocale((locale_t)0);
    coroutine->tsan_fiber = tsan_is_present() ? __tsan_get_current_fiber() : NULL;
}

void coroutine_create(struct coroutine *coroutine, void *bottom, size_t size,
                      void (*entry)(struct coroutine *self))
{
    coroutine->entry = entry;
    coroutine->bottom = bottom;
    coroutine->size = size;
    coroutine->locale = (locale_t)0;
    coroutine->tsan_fiber = tsan_is_present() ? __tsan_create_fiber(0) : NULL;
    coroutine->valgrind_stack = valgrind_note_stack(bottom, size);
    switch_prepare(coroutine, bottom, size);
}

static const char *coroutine_top(const struct coroutine *coroutine)
{
    return (const char *)coroutine->bottom + coroutine->size;
}

/* LeakSanitizer searches only the stack that a thread is on, and would report whatever a suspended
 * task holds when the program exits. */
static void coroutine_show_frames(struct coroutine *running)
{
    enum { SAVED_REGISTERS_SIZE = 512 };
    if (running->size == 0) /* a thread's own, before it has learnt its bounds */
        return;
    size_t used = (uintptr_t)coroutine_top(running) - (uintptr_t)__builtin_frame_address(0);
    running->shown_size = (unsigned)MINIMUM(used + SAVED_REGISTERS_SIZE, running->size);
    __lsan_register_root_region(coroutine_top(running) - running->shown_size, running->shown_size);
}

static void coroutine_hide_frames(struct coroutine *coroutine)
{
    if (coroutine->shown_size > 0)
        __lsan_unregister_root_region(coroutine_top(coroutine) - coroutine->shown_size,
                                      coroutine->shown_size);
    coroutine->shown_size = 0;
}

void coroutine_destroy(struct coroutine *coroutine)
{
    valgrind_forget_stack(coroutine->valgrind_stack);
    if (tsan_is_present())
        __tsan_destroy_fiber(coroutine->tsan_fiber);
    if (asan_is_present()) {
        coroutine_hide_frames(coroutine);
        /* Abandoned frames are only ever the few at the top, where the worker's loop runs. */
        __asan_unpoison_memory_region(coroutine_top(coroutine) - FIBER_OVERHEAD, FIBER_OVERHEAD);
    }
}

static COLD void switch_under_asan(struct coroutine *from, struct coroutine *to)
{
    void *fake_stack = NULL;
    coroutine_show_frames(from);
    __sanitizer_start_switch_fiber(&fake_stack, to->bottom, to->size);
    switch_stacks(from, to);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
    coroutine_hide_frames(from);
}

static COLD void switch_under_tsan(struct coroutine *from, struct coroutine *to)
{
    __tsan_switch_to_fiber(to->tsan_fiber, 0);
    switch_stacks(from, to);
}

static void switch_watched(struct coroutine *from, struct coroutine *to)
{
    if (asan_is_present())
        switch_under_asan(from, to);
    else if (tsan_is_present())
        switch_under_tsan(from, to);
    else
        switch_stacks(from, to);
}

static void switch_pair(void *arg)
{
    struct coroutine **pair = arg;
    switch_watched(pair[0], pair[1]);
}

static COLD void switch_with_exceptions(struct coroutine *from, struct coroutine *to)
{
    cxx_call_without_exceptions(switch_pair, (struct coroutine *[]){from, to});
}

static COLD void switch_locale(const struct coroutine *from, struct coroutine *to)
{
    if (!to->locale)
        to->locale = to->first_locale = from->first_locale;
    uselocale(to->locale);
}

#if defined(__GLIBC__) || defined(__FreeBSD__)
#define KEEPING_CLEANUP_LIST(call) call
#else
/* These C libraries run the list of pthread_cleanup_push even when a thread returns. A pop puts
 * back the list that its push found, whatever other coroutines have done to it. */
#define KEEPING_CLEANUP_LIST(call)                                                                 \
    pthread_cleanup_push(free, NULL);                                                              \
    call;                                                                                          \
    pthread_cleanup_pop(0)
#endif

void coroutine_switch(struct coroutine *from, struct coroutine *to)
{
    int *resolver_error = &h_errno, own_resolver_error = *resolver_error;
    from->locale = uselocale((locale_t)0);
    if (UNLIKELY(from->locale != to->locale))
        switch_locale(from, to);
    KEEPING_CLEANUP_LIST(UNLIKELY(cxx_has_exceptions()) ? switch_with_exceptions(from, to)
                                                        : switch_watched(from, to));
    *resolver_error = own_resolver_error;
}

void coroutine_call_apart(struct coroutine *running, void (*fn)(void *arg), void *arg)
{
    int *error = &errno, own_error = *error;
    int *resolver_error = &h_errno, own_resolver_error = *resolver_error;
    float_mode own_mode = float_mode_get();
    locale_t own_locale = uselocale(running->first_locale);
    if (UNLIKELY(cxx_has_exceptions()))
        cxx_call_without_exceptions(fn, arg);
    else
        fn(arg);
    uselocale(own_locale);
    (void)float_mode_set(own_mode);
    *resolver_error = own_resolver_error;
    *error = own_error;
}
