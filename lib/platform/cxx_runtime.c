/* cxx_runtime.c: finds the process's C++ runtimes, without linking to any. */
#include "platform/cxx_runtime.h"

#include "platform/atomic.h"
#include "platform/loader.h"

#include <stdlib.h>
#include <weir.h>

/* __cxa_eh_globals, in section 2.2.2 of the Itanium C++ ABI's exception handling. */
struct cxx_exceptions {
    void *caught;
    unsigned uncaught;
#if defined(__arm__) && !defined(__ARM_DWARF_EH__)
    void *propagating;
#endif
};

/* A list that only grows. A plugin may bring a second runtime, or a private copy of one. */
struct cxx_runtime {
    void *(*exceptions)(void);
    struct cxx_runtime *next;
};

WEAK_HOOK void *__cxa_get_globals(void);

/* The last in the list. Its function is NULL if weir was loaded without a runtime. */
static struct cxx_runtime cxx_linked_runtime = {__cxa_get_globals, NULL};
static ATOMIC(struct cxx_runtime *) cxx_runtimes = &cxx_linked_runtime;

static struct cxx_runtime *cxx_first_runtime(void)
{
    /* Acquire: pairs with the push in weir_note_cxx_runtime_(). */
    return atomic_get(&cxx_runtimes, ACQUIRE);
}

/* Each C++ file that includes weir.h calls this as it is loaded. */
void weir_note_cxx_runtime_(void *(*exceptions)(void))
{
    struct cxx_runtime *first = cxx_first_runtime();
    for (struct cxx_runtime *known = first; known && known->exceptions; known = known->next) {
        if (known->exceptions() == exceptions())
            return;
    }
    struct cxx_runtime *runtime = malloc(sizeof *runtime);
    if (!runtime)
        return;
    loader_keep((void (*)(void))exceptions);
    *runtime = (struct cxx_runtime){exceptions, first};
    /* Release: pairs with cxx_first_runtime(). */
    while (!atomic_cas(&cxx_runtimes, &runtime->next, runtime, SEQ_CST))
        continue;
}

bool cxx_has_exceptions(void)
{
    struct cxx_runtime *runtime = cxx_first_runtime();
    for (; runtime && runtime->exceptions; runtime = runtime->next) {
        const struct cxx_exceptions *exceptions = runtime->exceptions();
        if (exceptions->caught || exceptions->uncaught)
            return true;
    }
    return false;
}

/* One frame for each runtime holds what was set aside. */
static void cxx_set_aside(struct cxx_runtime *runtime, void (*fn)(void *arg), void *arg)
{
    if (!runtime || !runtime->exceptions) {
        fn(arg);
        return;
    }
    struct cxx_exceptions *exceptions = runtime->exceptions(), own = *exceptions;
    *exceptions = (struct cxx_exceptions){0};
    cxx_set_aside(runtime->next, fn, arg);
    *exceptions = own;
}

void cxx_call_without_exceptions(void (*fn)(void *arg), void *arg)
{
    cxx_set_aside(cxx_first_runtime(), fn, arg);
}
