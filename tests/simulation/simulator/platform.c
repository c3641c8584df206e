/* platform.c: the clock, futex, membarrier and threads of lib/platform, on the simulator. */
#include "simulator/simulator.h"

#include "base/trace.h"
#include "hardware/ceilings.h"
#include "platform/clock.h"
#include "platform/cxx_runtime.h"
#include "platform/futex.h"
#include "platform/loader.h"
#include "platform/os_thread.h"
#include "platform/stack.h"
#include "platform/vitals.h"
#include "search/run.h"
#include "simulator/memory.h"
#include "workers/scheduler.h"

#define COARSE_TICK WEIR_MS(1)

weir_time clock_now(void)
{
    STEP(NULL);
    return machine.now;
}

weir_time clock_coarse(void)
{
    return machine.now - machine.now % COARSE_TICK;
}

void futex_wait(unsigned *word, unsigned expected, weir_time deadline)
{
    STEP(word);
    if (*word == expected && !(machine.wakes_spuriously && random_one_in(&machine.dice, 4)))
        simulated_block(word, deadline);
}

void futex_wake(unsigned *word)
{
    simulated_wake_one(word);
}

void futex_after_fork(void)
{
}

void loader_after_fork_in_child(void)
{
}

long simulated_membarrier(int command)
{
    (void)command;
    STEP(NULL);
    if (machine.barriers_left == 0)
        return -1;
    machine.barriers_left -= machine.barriers_left > 0;
    simulated_interrupt_all();
    return 0;
}

bool cxx_has_exceptions(void)
{
    return false;
}

void cxx_call_without_exceptions(void (*fn)(void *arg), void *arg)
{
    fn(arg);
}

/* The trace stays off. */
void trace_prepare(void)
{
}

void trace_after_fork_in_child(void)
{
}

int os_thread_start(struct os_thread *thread, size_t stack_size, void *(*run)(void *), void *arg)
{
    /* Only a spare thread may be refused here, since the programs expect their other calls to work.
     */
    const struct pool_thread *spare = run == run_thread ? arg : NULL;
    if (machine.threads_to_refuse > 0 && spare && spare->number >= spare->scheduler->worker_count) {
        machine.threads_to_refuse--;
        return -EAGAIN;
    }
    (void)stack_size;
    thread->handle = (pthread_t)simulated_start(run, arg);
    STEP(NULL);
    return 0;
}

void os_thread_join(struct os_thread *thread)
{
    simulated_join((struct simulated_thread *)thread->handle);
}

bool os_thread_try_join(struct os_thread *thread)
{
    os_thread_join(thread);
    return true;
}

void os_thread_name(const char *prefix, const char *suffix)
{
    (void)prefix;
    (void)suffix;
}

struct os_priority os_thread_priority(void)
{
    return (struct os_priority){.nice = *simulated_nice()};
}

struct stack_bounds os_thread_stack(void)
{
    uintptr_t offset = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stacks;
    uintptr_t start = (uintptr_t)stacks + offset / STACK_STRIDE * STACK_STRIDE;
    return (struct stack_bounds){start + STACK_GUARD_SIZE, start + STACK_STRIDE};
}

bool os_thread_leave_descriptors(void)
{
    return !machine.hides_thread_states;
}

void os_thread_yield(void)
{
    simulated_yield();
}

void os_thread_sleep(weir_time duration)
{
    simulated_block(NULL, time_add(machine.now, duration));
}

void os_thread_get_signal_mask(sigset_t *mask)
{
    sigemptyset(mask);
}

void os_thread_set_signal_mask(const sigset_t *mask)
{
    (void)mask;
}

void os_thread_swap_signal_mask(const sigset_t *mask, sigset_t *earlier)
{
    (void)mask;
    sigemptyset(earlier);
}

bool os_thread_at_exit(void (*farewell)(void *), void *arg)
{
    simulated_at_exit(farewell, arg);
    return true;
}

int vitals_own_id(void)
{
    return simulated_id();
}

long vitals_own_page_faults(void)
{
    return 0;
}

weir_time vitals_cpu_time(int id)
{
    STEP(NULL);
    return simulated_cpu_time(id);
}

long vitals_own_sleeps(void)
{
    return simulated_sleeps(simulated_id());
}

bool vitals_read(int id, struct vitals *vitals)
{
    STEP(NULL);
    *vitals = (struct vitals){simulated_is_blocked(id), simulated_sleeps(id), -1};
    return true;
}

struct ceilings ceilings_measure(const struct ceilings *own, bool may_read)
{
    (void)may_read;
    int64_t threads = machine.thread_limit ? machine.thread_limit : INT_MAX;
    return (struct ceilings){{threads - own->amounts[CEILING_THREADS], INT64_MAX, INT64_MAX}};
}
