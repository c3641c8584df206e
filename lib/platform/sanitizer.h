/* sanitizer.h: tells ASan, TSan and Valgrind what they cannot see for themselves.
 * The hooks are weak symbols, so one build of weir serves a program built with or without them. */
#ifndef PLATFORM_SANITIZER_H
#define PLATFORM_SANITIZER_H

#include "platform/compiler.h"

#include <stdbool.h>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define BUILT_WITH_TSAN 1
#endif
#endif
#if defined(__SANITIZE_THREAD__) && !defined(BUILT_WITH_TSAN)
#define BUILT_WITH_TSAN 1
#endif

WEAK_HOOK void __tsan_acquire(void *address);
WEAK_HOOK void __tsan_release(void *address);
WEAK_HOOK void *__tsan_get_current_fiber(void);
WEAK_HOOK void *__tsan_create_fiber(unsigned flags);
WEAK_HOOK void __tsan_destroy_fiber(void *fiber);
WEAK_HOOK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
WEAK_HOOK void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
WEAK_HOOK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom, size_t *size);
WEAK_HOOK void __asan_unpoison_memory_region(const volatile void *address, size_t size);
WEAK_HOOK void __lsan_register_root_region(const void *address, size_t size);
WEAK_HOOK void __lsan_unregister_root_region(const void *address, size_t size);

static inline bool tsan_is_present(void)
{
    return UNLIKELY(__tsan_acquire != NULL);
}

static inline bool asan_is_present(void)
{
    return UNLIKELY(__sanitizer_start_switch_fiber != NULL);
}

/* True under ASan too. */
static inline bool lsan_is_present(void)
{
    return UNLIKELY(__lsan_register_root_region != NULL);
}

/* TSan sees weir's atomics only if weir was built with it. Otherwise these stand in for them. */
#ifdef BUILT_WITH_TSAN
#define TSAN_NEEDS_TELLING false
#else
#define TSAN_NEEDS_TELLING tsan_is_present()
#endif
#if defined(__x86_64__) && defined(__ELF__) && !defined(__AVX__)
/* A plain call beside every acquire and release would swell the library by a tenth, with code that
 * saves registers. These callees keep every register, and are called from below the red zone. */
#define TSAN_CALLS_KEEP_REGISTERS
#define TSAN_CALL(callee, address)                                                                 \
    __asm__ volatile("addq $-128, %%rsp\n call " #callee : : "D"(address) : "cc", "memory")
#define tsan_note_acquire(address) TSAN_CALL(tsan_call_acquire, address)
#define tsan_note_release(address) TSAN_CALL(tsan_call_release, address)
#else
COLD void tsan_note_acquire(const void *address);
COLD void tsan_note_release(const void *address);
#endif

/* Returns an identifier for valgrind_forget_stack. Both do nothing outside Valgrind. */
unsigned valgrind_note_stack(void *bottom, size_t size);
void valgrind_forget_stack(unsigned identifier);

#endif
