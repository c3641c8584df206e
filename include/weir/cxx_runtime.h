/* weir/cxx_runtime.h: tells weir of the C++ runtime that this file uses, which may be loaded later
 * than weir, so that a task's exceptions stay its own while it waits. Include <weir.h>.
 * Both symbols are weak, so including the header makes a program link to nothing. */
#ifndef WEIR_CXX_RUNTIME_H
#define WEIR_CXX_RUNTIME_H

#if defined(__cplusplus) && defined(__EXCEPTIONS)
__attribute__((__weak__)) void weir_note_cxx_runtime_(void *(*exceptions)(void));
/* Under a name of its own, because <cxxabi.h> gives it another type. */
static void *weir_cxx_exceptions_(void) __attribute__((__weakref__("__cxa_get_globals")));

__attribute__((__constructor__)) static void weir_cxx_runtime_loaded_(void)
{
    if (weir_note_cxx_runtime_ && weir_cxx_exceptions_)
        weir_note_cxx_runtime_(weir_cxx_exceptions_);
}
#else
void weir_note_cxx_runtime_(void *(*exceptions)(void));
#endif

#endif
