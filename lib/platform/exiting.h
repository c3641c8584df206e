/* exiting.h: whether the caller was reached from exit(), as a static object's destructor is.
 *
 * Only the stack can tell: those destructors run before any handler that weir could have added, and
 * adding a thread-local's destructor takes the loader's lock. */
#ifndef PLATFORM_EXITING_H
#define PLATFORM_EXITING_H

#include "platform/misuse.h"

#include <stdbool.h>
#include <stdint.h>
#include <unwind.h>

/* Every C++ program has the unwinder, and a C program need not link it. */
#pragma weak _Unwind_Backtrace
#pragma weak _Unwind_GetRegionStart

static inline _Unwind_Reason_Code look_for_exit(struct _Unwind_Context *frame, void *is_found)
{
    *(bool *)is_found = _Unwind_GetRegionStart(frame) == (uintptr_t)exit;
    return *(bool *)is_found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

/* Takes microseconds. False also if the frames on the way have no unwind tables. */
static inline bool is_inside_exit(void)
{
    bool is_found = false;
    if (_Unwind_Backtrace)
        (void)_Unwind_Backtrace(look_for_exit, &is_found);
    return is_found;
}

/* For destroying what is still in use. exit() does that to a static object, which is then left. */
static inline void misuse_unless_exiting(const char *what)
{
    if (!is_inside_exit())
        misuse(what);
}

#endif
