/* unwinding.h: ends the program if an exception would unwind weir's frames, which other threads
 * may be using. */
#ifndef PLATFORM_UNWINDING_H
#define PLATFORM_UNWINDING_H

#include "platform/misuse.h"

#define ESCAPED_EXCEPTION "an exception escaped from a callback: catch it there, or use weir.hpp"

#if defined(__GCC_HAVE_DWARF2_CFI_ASM) && !defined(__arm__) && !defined(__APPLE__)

/* The unwinder asks each frame's personality routine whether it has a handler, before it destroys
 * anything. So a debugger still shows where the exception was thrown. Only assembly names it, so
 * link-time optimisation would lose one that was static. */
__attribute__((used, cold, weak, visibility("hidden"))) void weir_refuse_unwinding_(int version,
                                                                                    int actions);

/* NOLINTNEXTLINE(misc-definitions-in-headers): it is weak */
void weir_refuse_unwinding_(int version, int actions)
{
    enum { FORCED_UNWIND = 8 };
    (void)version;
    misuse(actions & FORCED_UNWIND ? "a thread exited or was cancelled inside weir's work"
                                   : ESCAPED_EXCEPTION);
}

/* Makes that the personality routine of the enclosing function, at no cost in instructions. Put it
 * straight after a call that may reach the program's code: there it also prevents a tail call, and
 * stays with the call if the compiler splits the function. 0x1b: the address is relative. */
#define FORBID_UNWINDING() __asm__ volatile(".cfi_personality 0x1b, weir_refuse_unwinding_")

#else

/* 32-bit Arm gives C frames no unwind tables, so the C++ runtime terminates by itself. On
 * macOS, whose compact tables have room for few personality routines, nothing stops it. */
#define FORBID_UNWINDING() ((void)0)

#endif

#endif
