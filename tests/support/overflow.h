/* overflow.h: uses up a task's stack, and checks where the fault lands. */
#ifndef TESTS_SUPPORT_OVERFLOW_H
#define TESTS_SUPPORT_OVERFLOW_H

#include "child.h"

#include "platform/loader.h"
#include "platform/stack.h"

/* ASan would move small frames off the stack, and pad large ones. */
#define ON_THE_REAL_STACK __attribute__((noinline, no_sanitize("address")))

enum { KIB = 1024, MIB = 1024 * KIB };

/* Recurses until the stack reaches `floor`, and calls fn there. Frames skip many pages, but
 * fewer than a guard has. */
ON_THE_REAL_STACK static int descend_to(uintptr_t floor, weir_fn *fn, void *arg)
{
    volatile char frame[24 * KIB];
    frame[0] = 0;
    int status = (uintptr_t)frame < floor + sizeof frame ? fn(arg) : descend_to(floor, fn, arg);
    return status | frame[0];
}

enum { SMALL_STACK = 256 * KIB, HIT_THE_GUARD = 17 };

static uintptr_t overflow_start;
static bool overflows_on_a_fiber;

/* Stacks lie side by side, so a fault any lower would have run through a neighbour. */
static inline void judge_fault(int number, siginfo_t *fault, void *context)
{
    (void)number;
    (void)context;
    uintptr_t depth = overflow_start - (uintptr_t)fault->si_addr;
    uintptr_t most =
        2 * SMALL_STACK + (overflows_on_a_fiber ? 0 : MIB + loader_thread_local_size());
    _exit(depth >= SMALL_STACK && depth < most ? HIT_THE_GUARD : FAILURE);
}

static inline int overflow(void *unused)
{
    static char handler_stack[256 * KIB];
    stack_t alternate = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    struct sigaction action = {.sa_sigaction = judge_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK_EQ(sigaltstack(&alternate, NULL) | sigaction(SIGSEGV, &action, NULL), 0);
    overflow_start = (uintptr_t)__builtin_frame_address(0);
    return descend_to(0, succeed, unused);
}

static inline int overflow_behind_sleepers(void *sleepers)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 1, .stack_size = SMALL_STACK});
    weir_group *group =
        make_group((weir_group_options){.pool = pool, .share_threads = overflows_on_a_fiber});
    counter started = 0;
    spawn_members(group, *(const int *)sleepers, sleep_until_cancelled, &started);
    hold_until_suspended(pool, *(const int *)sleepers);
    spawn_members(group, 1, overflow, NULL);
    return weir_sleep(AN_HOUR);
}

/* Later stacks get the other kind of guard, if the kernel has it. */
static inline void use_up_the_first_guards(void)
{
    char *mapping = stack_map(STACK_GUARD_SIZE);
    for (int guard = 0; guard < STACK_FIRST_GUARDS; guard++)
        CHECK(mapping && stack_guard(mapping));
}

static inline void expect_overflows_to_hit_guards(void)
{
    for (int sleepers = 0; sleepers < 100; sleepers += 1 + sleepers) {
        /* The first task has the thread's own stack in any case. */
        overflows_on_a_fiber = sleepers > 0 && sleepers != 3;
        CHECK_EQ(run_in_child(overflow_behind_sleepers, &sleepers), HIT_THE_GUARD);
    }
}

#endif
