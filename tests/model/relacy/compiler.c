/* compiler.c: the calls that clang adds to the library. -fsanitize=thread reports each plain
 * access, here to Relacy and not to TSan, and -femulated-tls asks where a thread's variables are.
 */
#include "standins.h"

#include <string.h>

#define REPORT_ACCESSES(size)                                                                      \
    void standin___tsan_read##size(void *address)                                                  \
    {                                                                                              \
        model_access(address, size, false, CALLER);                                                \
    }                                                                                              \
    void standin___tsan_write##size(void *address)                                                 \
    {                                                                                              \
        model_access(address, size, true, CALLER);                                                 \
    }

REPORT_ACCESSES(1)
REPORT_ACCESSES(2)
REPORT_ACCESSES(4)
REPORT_ACCESSES(8)
REPORT_ACCESSES(16)

void standin___tsan_init(void)
{
}

void *standin_memset(void *to, int byte, size_t size)
{
    model_access(to, size, true, CALLER);
    return memset(to, byte, size);
}

void *standin_memcpy(void *to, const void *from, size_t size)
{
    model_access(from, size, false, CALLER);
    model_access(to, size, true, CALLER);
    return memmove(to, from, size);
}

/* The public header cannot use platform/atomic.h, so its builtins arrive here. */
static const struct model_site inline_path = {"the inline path", "include/weir/fork.h", 0};

uint64_t standin___tsan_atomic64_load(const void *address, int order)
{
    return model_load(address, sizeof(uint64_t), order, inline_path);
}

void standin___tsan_atomic64_store(void *address, uint64_t value, int order)
{
    model_store(address, sizeof value, value, order, inline_path);
}

void standin___tsan_atomic_signal_fence(int order)
{
    (void)order;
}

/* What clang emits for each thread-local variable. */
struct thread_variable {
    size_t size, alignment;
    void *unused;
    const void *initial_value;
};

enum { MOST_THREAD_VARIABLES = 8, MOST_STATIC_BYTES = 1 << 16 };

static struct thread_copy {
    const struct thread_variable *of;
    void *address;
} thread_copies[MODEL_THREADS][MOST_THREAD_VARIABLES];

void *standin___emutls_get_address(const struct thread_variable *variable)
{
    struct thread_copy *copy = thread_copies[model_thread_index()];
    for (int tried = 1; copy->of && copy->of != variable; tried++, copy++)
        REQUIRE(tried < MOST_THREAD_VARIABLES);
    if (!copy->of) {
        *copy = (struct thread_copy){variable, heap_allocate(variable->size)};
        memset(copy->address, 0, variable->size);
        if (variable->initial_value)
            memcpy(copy->address, variable->initial_value, variable->size);
    }
    return copy->address;
}

int *standin___errno_location(void)
{
    static const struct thread_variable error_number = {.size = sizeof(int)};
    return standin___emutls_get_address(&error_number);
}

/* The build puts the static variables of the library and the scenarios in this section. */
extern char __start_model_statics[], __stop_model_statics[];

static void statics_reset(void)
{
    static char initial[MOST_STATIC_BYTES];
    static size_t size;
    if (size == 0) {
        size = (size_t)(__stop_model_statics - __start_model_statics);
        REQUIRE(size <= sizeof initial);
        memcpy(initial, __start_model_statics, size);
    }
    memcpy(__start_model_statics, initial, size);
}

void system_reset(void)
{
    statics_reset();
    memset(thread_copies, 0, sizeof thread_copies);
    heap_reset();
    kernel_reset();
}

int *standin___h_errno_location(void)
{
    static const struct thread_variable resolver_error = {.size = sizeof(int)};
    return standin___emutls_get_address(&resolver_error);
}
