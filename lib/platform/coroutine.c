/* coroutine.c: the bookkeeping around a switch; switch_*.h hold the switch itself. */
#include "platform/coroutine.h"

#include "platform/sanitizer.h"

#include <stdint.h>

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
    coroutine->tsan_fiber = tsan_is_present() ? __tsan_get_current_fiber() : NULL;
}

void coroutine_create(struct coroutine *coroutine, void *bottom, size_t size,
                      void (*entry)(struct coroutine *self))
{
    coroutine->entry = entry;
    coroutine->bottom = bottom;
    coroutine->size = size;
    coroutine->tsan_fiber = tsan_is_present() ? __tsan_create_fiber(0) : NULL;
    coroutine->valgrind_stack = valgrind_note_stack(bottom, size);
    switch_prepare(coroutine, bottom, size);
}

/* Abandoned frames are only ever the few at the top, where the worker's loop runs. */
enum { ABANDONED_FRAMES_SIZE = 16 * 1024 };

void coroutine_destroy(struct coroutine *coroutine)
{
    valgrind_forget_stack(coroutine->valgrind_stack);
    if (tsan_is_present())
        __tsan_destroy_fiber(coroutine->tsan_fiber);
    if (asan_is_present())
        __asan_unpoison_memory_region((const char *)coroutine->bottom + coroutine->size -
                                          ABANDONED_FRAMES_SIZE,
                                      ABANDONED_FRAMES_SIZE);
}

static COLD void switch_under_sanitizer(struct coroutine *from, struct coroutine *to)
{
    void *fake_stack = NULL;
    if (asan_is_present())
        __sanitizer_start_switch_fiber(&fake_stack, to->bottom, to->size);
    else
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    switch_stacks(from, to);
    if (asan_is_present())
        __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

void coroutine_switch(struct coroutine *from, struct coroutine *to)
{
    if (asan_is_present() || tsan_is_present())
        switch_under_sanitizer(from, to);
    else
        switch_stacks(from, to);
}
