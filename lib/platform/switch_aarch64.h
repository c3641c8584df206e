/* switch_aarch64.h: the stack switch for AAPCS64, included by coroutine.c alone.
 * It returns on another stack than it was called on, so it does not work with shadow stacks. */
#ifndef PLATFORM_SWITCH_AARCH64_H
#define PLATFORM_SWITCH_AARCH64_H

#include "platform/assembly.h"

/* What switch_stacks leaves on the stack, lowest address first. */
struct switch_frame {
    uintptr_t x19, x20_to_x28[9], frame_pointer, return_address;
    uint64_t d8_to_d15[8], fpcr, unused;
};

/* The labels keep Mach-O from adding an underscore. */
__attribute__((visibility("hidden"))) void
switch_stacks(struct coroutine *from, struct coroutine *to) __asm__("switch_stacks");
__attribute__((visibility("hidden"))) void switch_first_frame(void) __asm__("switch_first_frame");

/* Writing the control register is slow, so it happens only when it differs. The first frame calls
 * x19 with the switch's own arguments, and tells unwinders that nothing lies above it. */
/* clang-format off */
__asm__(PUSH_TEXT_SECTION
        ".globl switch_stacks, switch_first_frame\n"
        ELF_ONLY(".hidden switch_stacks, switch_first_frame\n")
        ELF_ONLY(".type switch_stacks, %function\n")
        ".p2align 4\n"
        "switch_stacks:\n"
        ".cfi_startproc\n"
        "    hint #34\n" /* bti c */
        "    sub sp, sp, #176\n"
        "    .cfi_adjust_cfa_offset 176\n"
        "    stp x19, x20, [sp, #0]\n"
        "    stp x21, x22, [sp, #16]\n"
        "    stp x23, x24, [sp, #32]\n"
        "    stp x25, x26, [sp, #48]\n"
        "    stp x27, x28, [sp, #64]\n"
        "    stp x29, x30, [sp, #80]\n"
        "    .cfi_rel_offset x29, 80\n"
        "    .cfi_rel_offset x30, 88\n"
        "    stp d8, d9, [sp, #96]\n"
        "    stp d10, d11, [sp, #112]\n"
        "    stp d12, d13, [sp, #128]\n"
        "    stp d14, d15, [sp, #144]\n"
        "    mrs x9, fpcr\n"
        "    str x9, [sp, #160]\n"
        "    mov x10, sp\n"
        "    str x10, [x0]\n"
        "    ldr x10, [x1]\n"
        "    mov sp, x10\n"
        "    ldr x10, [sp, #160]\n"
        "    cmp x9, x10\n"
        "    b.eq 1f\n"
        "    msr fpcr, x10\n"
        "1:  ldp x19, x20, [sp, #0]\n"
        "    ldp x21, x22, [sp, #16]\n"
        "    ldp x23, x24, [sp, #32]\n"
        "    ldp x25, x26, [sp, #48]\n"
        "    ldp x27, x28, [sp, #64]\n"
        "    ldp x29, x30, [sp, #80]\n"
        "    ldp d8, d9, [sp, #96]\n"
        "    ldp d10, d11, [sp, #112]\n"
        "    ldp d12, d13, [sp, #128]\n"
        "    ldp d14, d15, [sp, #144]\n"
        "    add sp, sp, #176\n"
        "    .cfi_adjust_cfa_offset -176\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        ".cfi_endproc\n"
        ELF_ONLY(".size switch_stacks, . - switch_stacks\n")
        ELF_ONLY(".type switch_first_frame, %function\n")
        "switch_first_frame:\n"
        ".cfi_startproc\n"
        "    .cfi_undefined x30\n"
        "    nop\n"
        "    blr x19\n"
        "    brk #0\n"
        ".cfi_endproc\n"
        ELF_ONLY(".size switch_first_frame, . - switch_first_frame\n")
        ".popsection\n");
/* clang-format on */

static void switch_prepare(struct coroutine *coroutine, void *bottom, size_t size)
{
    struct switch_frame *frame = (struct switch_frame *)(void *)((char *)bottom + size - 16) - 1;
    *frame = (struct switch_frame){
        .x19 = (uintptr_t)coroutine_begin,
        /* Past the nop, because unwinders look up the byte before a return address. */
        .return_address = (uintptr_t)switch_first_frame + 4,
    };
    coroutine->stack_pointer = frame;
}

#endif
