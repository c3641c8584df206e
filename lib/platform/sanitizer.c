/* sanitizer.c: the out-of-line calls behind sanitizer.h. */
#include "platform/sanitizer.h"

#include <stdint.h>

void tsan_note_acquire(const void *address)
{
    __tsan_acquire((void *)address);
}

void tsan_note_release(const void *address)
{
    __tsan_release((void *)address);
}

enum { VALGRIND_REGISTER_STACK = 0x1501, VALGRIND_DEREGISTER_STACK = 0x1502 };

/* Valgrind's client request: rotations that add up to nothing, then a marker. Spelt out here so
 * that building weir needs no Valgrind headers. */
static uintptr_t valgrind_request(uintptr_t request, uintptr_t first, uintptr_t second)
{
    volatile uintptr_t words[6] = {request, first, second};
#if defined(__x86_64__)
    uintptr_t answer = 0;
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi\n"
                     "xchgq %%rbx, %%rbx"
                     : "+d"(answer)
                     : "a"(words)
                     : "cc", "memory");
    return answer;
#elif defined(__aarch64__)
    register uintptr_t answer __asm__("x3") = 0;
    register volatile uintptr_t *arguments __asm__("x4") = words;
    __asm__ volatile("ror x12, x12, #3\n ror x12, x12, #13\n"
                     "ror x12, x12, #51\n ror x12, x12, #61\n"
                     "orr x10, x10, x10"
                     : "+r"(answer)
                     : "r"(arguments)
                     : "cc", "memory");
    return answer;
#else
    return words[5];
#endif
}

unsigned valgrind_note_stack(void *bottom, size_t size)
{
    uintptr_t low = (uintptr_t)bottom;
    return (unsigned)valgrind_request(VALGRIND_REGISTER_STACK, low, low + size - 1);
}

void valgrind_forget_stack(unsigned identifier)
{
    (void)valgrind_request(VALGRIND_DEREGISTER_STACK, identifier, 0);
}
