/* switch_x86_64.h: the stack switch for System V x86-64, included by coroutine.c alone.
 * It returns on another stack than it was called on, so it does not work with shadow stacks. */
#ifndef PLATFORM_SWITCH_X86_64_H
#define PLATFORM_SWITCH_X86_64_H

#include "platform/assembly.h"

/* What switch_stacks leaves on the stack, lowest address first. */
struct switch_frame {
    uint32_t mxcsr;
    uint16_t x87_control, unused;
    uintptr_t r15, r14, r13, r12, rbx, rbp, return_address;
};

/* The labels keep Mach-O from adding an underscore. */
__attribute__((visibility("hidden"))) void
switch_stacks(struct coroutine *from, struct coroutine *to) __asm__("switch_stacks");
__attribute__((visibility("hidden"))) void switch_first_frame(void) __asm__("switch_first_frame");

/* Loading the control words is slow, so it happens only when they differ. The first frame calls
 * r12 with the switch's own arguments, and tells unwinders that nothing lies above it. */
/* clang-format off */
__asm__(PUSH_TEXT_SECTION
        ".globl switch_stacks, switch_first_frame\n"
        ELF_ONLY(".hidden switch_stacks, switch_first_frame\n")
        ELF_ONLY(".type switch_stacks, @function\n")
        ".p2align 4\n"
        "switch_stacks:\n"
        ".cfi_startproc\n"
        ".irp register, rbp, rbx, r12, r13, r14, r15\n"
        "    pushq %\\register\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_rel_offset %\\register, 0\n"
        ".endr\n"
        "    pushq $0\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    stmxcsr (%rsp)\n"
        "    fnstcw 4(%rsp)\n"
        "    movl (%rsp), %eax\n"
        "    movzwl 4(%rsp), %ecx\n"
        "    movq %rsp, (%rdi)\n"
        "    movq (%rsi), %rsp\n"
        "    cmpl (%rsp), %eax\n"
        "    je 1f\n"
        "    ldmxcsr (%rsp)\n"
        "1:  cmpw 4(%rsp), %cx\n"
        "    je 2f\n"
        "    fldcw 4(%rsp)\n"
        "2:  addq $8, %rsp\n"
        "    .cfi_adjust_cfa_offset -8\n"
        ".irp register, r15, r14, r13, r12, rbx, rbp\n"
        "    popq %\\register\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .cfi_restore %\\register\n"
        ".endr\n"
        "    ret\n"
        ".cfi_endproc\n"
        ELF_ONLY(".size switch_stacks, . - switch_stacks\n")
        ELF_ONLY(".type switch_first_frame, @function\n")
        "switch_first_frame:\n"
        ".cfi_startproc\n"
        "    .cfi_undefined %rip\n"
        "    nop\n"
        "    callq *%r12\n"
        "    ud2\n"
        ".cfi_endproc\n"
        ELF_ONLY(".size switch_first_frame, . - switch_first_frame\n")
        ".popsection\n");
/* clang-format on */

static void switch_prepare(struct coroutine *coroutine, void *bottom, size_t size)
{
    struct switch_frame *frame = (struct switch_frame *)(void *)((char *)bottom + size - 16) - 1;
    *frame = (struct switch_frame){
        .mxcsr = 0x1F80, /* the ABI's initial values */
        .x87_control = 0x037F,
        .r12 = (uintptr_t)coroutine_begin,
        /* Past the nop, because unwinders look up the byte before a return address. */
        .return_address = (uintptr_t)switch_first_frame + 1,
    };
    coroutine->stack_pointer = frame;
}

#endif
