/* kernel.c: the clock, futex, membarrier and one eventfd. Only membarrier orders memory. */
#include "standins.h"

#include <limits.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>
#include <weir.h>

enum { EVENT_DESCRIPTOR = 1000 };

static struct kernel {
    weir_time now, tick;
    bool filters_membarrier; /* as seccomp may: from any moment, and for some threads only */
    bool runs_monitor;
    int threads_taken;
    bool event_is_open, event_is_set;
} kernel;

void kernel_reset(void)
{
    /* From a dozen looks at the clock in a spin, to none. */
    kernel = (struct kernel){.now = WEIR_SECONDS(1), .tick = WEIR_US(4) << model_choose(5)};
    kernel.filters_membarrier = model_choose(2);
}

void kernel_allow_membarrier(void)
{
    kernel.filters_membarrier = false;
}

void kernel_set_tick(int64_t tick)
{
    kernel.tick = tick;
}

void kernel_pass_time(int64_t duration)
{
    kernel.now += duration;
}

void kernel_run_monitor(void)
{
    kernel.runs_monitor = true;
}

bool kernel_runs_monitor(void)
{
    return kernel.runs_monitor;
}

bool kernel_take_thread(void)
{
    return ++kernel.threads_taken < MODEL_THREADS;
}

int64_t kernel_now(void)
{
    return kernel.now += kernel.tick;
}

bool kernel_sleep(const void *key, int64_t deadline)
{
    /* A spare thread must not retire beside a monitor: Relacy has no thread left to replace it. */
    bool may_time_out =
        deadline != WEIR_FOREVER && !(kernel.runs_monitor && deadline - kernel.now > WEIR_MS(500));
    bool was_woken = deadline > kernel.now && model_sleep(key, may_time_out);
    if (!was_woken && kernel.now < deadline)
        kernel.now = deadline;
    return was_woken;
}

static weir_time time_of(const struct timespec *time)
{
    return WEIR_SECONDS(time->tv_sec) + time->tv_nsec;
}

int standin_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    weir_time now = kernel_now();
    *time = (struct timespec){now / WEIR_SECONDS(1), now % WEIR_SECONDS(1)};
    return 0;
}

static long call_futex(const unsigned *word, int operation, unsigned value,
                       const struct timespec *until)
{
    model_step();
    if (operation == FUTEX_WAKE_PRIVATE) {
        model_wake(word, (int)value);
        return 0;
    }
    REQUIRE(operation == FUTEX_WAIT_BITSET_PRIVATE);
    if (*word == value)
        (void)kernel_sleep(word, until ? time_of(until) : WEIR_FOREVER);
    return 0;
}

static long call_membarrier(int command)
{
    if (kernel.filters_membarrier && model_choose(2))
        return -1;
    if (command == MEMBARRIER_CMD_PRIVATE_EXPEDITED)
        model_fence_all_threads();
    return 0;
}

long standin_syscall(long number, ...)
{
    long result;
    va_list arguments;
    va_start(arguments, number);
    if (number == SYS_membarrier) {
        result = call_membarrier(va_arg(arguments, int));
    } else {
        REQUIRE(number == SYS_futex);
        const unsigned *word = va_arg(arguments, const unsigned *);
        int operation = va_arg(arguments, int);
        unsigned value = va_arg(arguments, unsigned);
        result = call_futex(word, operation, value, va_arg(arguments, const struct timespec *));
    }
    va_end(arguments);
    return result;
}

int standin_eventfd(unsigned count, int flags)
{
    (void)flags;
    REQUIRE(!kernel.event_is_open);
    kernel.event_is_open = true;
    kernel.event_is_set = count > 0;
    return EVENT_DESCRIPTOR;
}

static void event_use(int descriptor)
{
    model_step();
    REQUIRE(descriptor == EVENT_DESCRIPTOR && kernel.event_is_open);
}

ssize_t standin_write(int descriptor, const void *bytes, size_t size)
{
    (void)bytes;
    event_use(descriptor);
    kernel.event_is_set = true;
    model_wake(&kernel.event_is_set, INT_MAX);
    return (ssize_t)size;
}

ssize_t standin_read(int descriptor, void *bytes, size_t size)
{
    event_use(descriptor);
    kernel.event_is_set = false;
    memset(bytes, 1, size);
    return sizeof(uint64_t);
}

int standin_close(int descriptor)
{
    event_use(descriptor);
    kernel.event_is_open = false;
    return 0;
}

int standin_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                  const void *mask)
{
    REQUIRE(count == 1 && !mask);
    event_use(fds[0].fd);
    if (!kernel.event_is_set)
        (void)kernel_sleep(&kernel.event_is_set,
                           timeout ? kernel.now + time_of(timeout) : WEIR_FOREVER);
    fds[0].revents = kernel.event_is_set ? POLLIN : 0;
    return kernel.event_is_set;
}
