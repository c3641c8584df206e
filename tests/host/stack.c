/* stack.c: a task has the stack that it was promised, and a guard below that. */
#include "child.h"
#include "process.h"

/* ASan would move small frames off the stack, and pad large ones. */
#define ON_THE_REAL_STACK __attribute__((noinline, no_sanitize("address")))

enum { KIB = 1024, MIB = 1024 * KIB };

static int fill_a_large_array(void *tickets)
{
    volatile char array[4 * MIB];
    char mark = (char)count_up(tickets);
    for (size_t i = 0; i < sizeof array; i += 4 * KIB)
        array[i] = mark;
    await_count(tickets, 4);
    CHECK_EQ(sleep_briefly(NULL), 0);
    for (size_t i = 0; i < sizeof array; i += 4 * KIB)
        CHECK_EQ(array[i], mark);
    return 0;
}

POOL_TEST(stack, a_4_mib_array_survives_a_wait)
{
    weir_pool *pool = make_pool(workers);
    counter tickets = 0;
    run_members(pool, 4, fill_a_large_array, &tickets);
    destroy_pool(pool);
}

/* Recurses until the stack reaches `floor`, and calls fn there. Frames skip many pages, but
 * fewer than a guard has. */
ON_THE_REAL_STACK static int descend_to(uintptr_t floor, weir_fn *fn, void *arg)
{
    volatile char frame[24 * KIB];
    frame[0] = 0;
    int status = (uintptr_t)frame < floor + sizeof frame ? fn(arg) : descend_to(floor, fn, arg);
    return status | frame[0];
}

typedef struct {
    size_t size;
    int generations;
} descent;

static int use_the_whole_stack(void *arg);

/* The child must not be run on what is left of this stack. */
static int join_a_hungry_child(void *arg)
{
    const descent *parent = arg;
    descent child = {parent->size, parent->generations - 1};
    return child.generations == 0 ? 0 : run_as_task(NULL, use_the_whole_stack, &child);
}

static int use_the_whole_stack(void *arg)
{
    const descent *plan = arg;
    uintptr_t floor = (uintptr_t)__builtin_frame_address(0) - plan->size;
    return descend_to(floor, succeed, NULL) |
           descend_to(floor + 32 * KIB, join_a_hungry_child, arg);
}

POOL_TEST(stack, every_task_starts_with_stack_size_free)
{
    static const size_t sizes[] = {128 * KIB, MIB + 1, 0, 32 * MIB};
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        weir_pool *pool =
            make_pool_with((weir_pool_options){.workers = workers, .stack_size = sizes[i]});
        run_members(pool, 2, use_the_whole_stack, &(descent){sizes[i] ? sizes[i] : 8 * MIB, 3});
        destroy_pool(pool);
    }
}

/* ---- Overflow ---- */

enum { SMALL_STACK = 256 * KIB, HIT_THE_GUARD = 17 };

static uintptr_t overflow_start;

/* Stacks lie side by side, so a fault any lower would have run through a neighbour. */
static void judge_fault(int number, siginfo_t *fault, void *context)
{
    (void)number;
    (void)context;
    uintptr_t depth = overflow_start - (uintptr_t)fault->si_addr;
    _exit(depth >= SMALL_STACK && depth < 2 * SMALL_STACK ? HIT_THE_GUARD : FAILURE);
}

static int overflow(void *unused)
{
    static char handler_stack[256 * KIB];
    stack_t alternate = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
    struct sigaction action = {.sa_sigaction = judge_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    CHECK_EQ(sigaltstack(&alternate, NULL) | sigaction(SIGSEGV, &action, NULL), 0);
    overflow_start = (uintptr_t)__builtin_frame_address(0);
    return descend_to(0, succeed, unused);
}

static int overflow_behind_sleepers(void *sleepers)
{
    weir_pool *pool = make_pool_with((weir_pool_options){.workers = 1, .stack_size = SMALL_STACK});
    weir_group *group = make_group((weir_group_options){.pool = pool});
    counter started = 0;
    spawn_members(group, *(const int *)sleepers, sleep_until_cancelled, &started);
    hold_until_suspended(pool, *(const int *)sleepers);
    return run_as_task(pool, overflow, NULL);
}

TEST(stack, an_overflow_faults_on_a_guard_whichever_stack_it_is)
{
    for (int sleepers = 0; sleepers < 100; sleepers += 1 + sleepers)
        CHECK_EQ(run_in_child(overflow_behind_sleepers, &sleepers), HIT_THE_GUARD);
}
