/* sanitizer.c: the out-of-line calls behind sanitizer.h. */
#include "platform/sanitizer.h"

#include <stdint.h>

#ifdef TSAN_CALLS_KEEP_REGISTERS
/* Each returns past the 128 bytes that its caller skipped. No unwinder can follow that. */
/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl tsan_call_acquire, tsan_call_release\n"
        ".hidden tsan_call_acquire, tsan_call_release\n"
        ".weak __tsan_acquire, __tsan_release\n"
        "tsan_call_acquire:\n"
        "    pushq __tsan_acquire@GOTPCREL(%rip)\n"
        "    jmp 1f\n"
        "tsan_call_release:\n"
        "    pushq __tsan_release@GOTPCREL(%rip)\n"
        "1:\n"
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, rbp\n"
        "    pushq %\\register\n"
        ".endr\n"
        "    movq %rsp, %rbp\n"
        "    subq $512, %rsp\n"
        "    andq $-16, %rsp\n"
        "    fxsave (%rsp)\n"
        "    call *80(%rbp)\n"
        "    fxrstor (%rsp)\n"
        "    movq %rbp, %rsp\n"
        ".irp register, rbp, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax\n"
        "    popq %\\register\n"
        ".endr\n"
        "    addq $8, %rsp\n"
        "    ret $128\n"
        ".popsection\n");
/* clang-format on */
#else
void tsan_note_acquire(const void *address)
{
    __tsan_acquire((void *)address);
}

void tsan_note_release(const void *address)
{
    __tsan_release((void *)address);
}
#endif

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
