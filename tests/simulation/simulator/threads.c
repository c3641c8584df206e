/* threads.c: the seeded scheduler.
 *
 * Threads take turns of random length. Short turns alone would seldom hold one still for long, so
 * each run also picks a few places in the code at which threads stall while the others go on. A
 * place that is seldom reached is as likely to be picked as a spin loop. */
#include "simulator/simulator.h"

#include "base/thread.h"
#include "platform/coroutine.h"
#include "platform/stack.h"
#include "program/host.h"
#include "simulator/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 1024,
    PLACE_COUNTERS = 512,
    MOST_STEPS = 20 * 1000 * 1000,
    /* Time speeds up this often, so that spinning through a long wait is not taken for a hang. */
    STEPS_TO_HASTEN = 1 << 18,
    LONGEST_STEP = 1 << 16
};

struct simulated_thread {
    struct coroutine coroutine;
    enum { RUNNABLE, BLOCKED, ENDED } state;
    unsigned last_site;
    const void *object;
    weir_time deadline;
    bool is_stalled;
    weir_time computing_since, cpu_time; /* the first is 0 unless it is computing */

    void *(*run)(void *);
    void (*farewell)(void *);
    void *arg, *farewell_arg, *stack;

    /* Its thread-locals. */
    struct weir_forks_ forks;
    struct thread *record;
    void *local;
    int error, nice;
    long sleeps;
};

struct machine machine;
struct totals totals;
__thread struct weir_forks_ *simulated_forks WEIR_TLS_MODEL_;
extern const struct weir_forks_ initial_forks;

static struct simulated_thread threads[MOST_THREADS], *runnable[MOST_THREADS], *running, outside;
static int thread_count, runnable_count, joined_count;
static weir_time next_deadline;
static bool traces;

/* How this run schedules. */
static struct {
    int longest_turn, turn_left, longest_stall_scale;
    weir_time step_time, relax_time;
    uint32_t salt, stall_threshold;
    uint64_t steps;
    weir_time excused;
    int visits[PLACE_COUNTERS];
} policy;

static void make_runnable(struct simulated_thread *thread)
{
    thread->state = RUNNABLE;
    runnable[runnable_count++] = thread;
}

static void wake_the_due(void)
{
    next_deadline = WEIR_FOREVER;
    for (struct simulated_thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state == BLOCKED && thread->deadline <= machine.now)
            make_runnable(thread);
        else if (thread->state == BLOCKED)
            next_deadline = MINIMUM(next_deadline, thread->deadline);
    }
}

static void switch_to(struct simulated_thread *next)
{
    struct simulated_thread *previous = running;
    if (next == previous)
        return;
    totals.switches++;
    previous->record = current_thread;
    previous->error = errno;
    current_thread = next->record;
    errno = next->error;
    simulated_forks = &next->forks;
    running = next;
    coroutine_switch(&previous->coroutine, &next->coroutine);
}

/* The running thread is never among the runnable, unless it has just put itself there. */
static void run_another(void)
{
    if (next_deadline <= machine.now)
        wake_the_due();
    while (runnable_count == 0) {
        if (next_deadline == WEIR_FOREVER)
            fail("hang: every thread is asleep for good");
        machine.now = next_deadline;
        wake_the_due();
    }
    int index = random_between(&machine.dice, 0, runnable_count - 1);
    struct simulated_thread *next = runnable[index];
    runnable[index] = runnable[--runnable_count];
    policy.turn_left = random_between(&machine.dice, 1, policy.longest_turn);
    switch_to(next);
}

void simulated_block(const void *object, weir_time deadline)
{
    stack_note_floor(__builtin_frame_address(0));
    running->state = BLOCKED;
    running->sleeps += !running->is_stalled && !running->computing_since;
    running->object = object;
    running->deadline = deadline;
    next_deadline = MINIMUM(next_deadline, deadline);
    run_another();
}

static bool is_blocked_on(const struct simulated_thread *thread, const void *object)
{
    return thread->state == BLOCKED && thread->object == object;
}

void simulated_wake_one(const void *object)
{
    int index = random_between(&machine.dice, 0, thread_count - 1);
    for (int tried = 0; tried < thread_count; tried++) {
        index = index + 1 < thread_count ? index + 1 : 0;
        if (is_blocked_on(&threads[index], object)) {
            make_runnable(&threads[index]);
            return;
        }
    }
}

void simulated_wake_all(const void *object)
{
    for (int index = 0; index < thread_count; index++) {
        if (is_blocked_on(&threads[index], object))
            make_runnable(&threads[index]);
    }
}

bool threads_are_at_rest(void)
{
    wake_the_due();
    return runnable_count == 0 && next_deadline == WEIR_FOREVER;
}

static NOINLINE void hasten(void)
{
    if (policy.steps >= MOST_STEPS)
        fail("hang: the program has not ended after %d steps", MOST_STEPS);
    policy.step_time = MINIMUM(2 * policy.step_time, LONGEST_STEP);
}

/* Each visit is less likely to stall than the last, so that a spin loop takes few of the stalls. */
static bool stalls_at(uint32_t place)
{
    return random_one_in(&machine.dice, 1 + ++policy.visits[place % PLACE_COUNTERS]);
}

static NOINLINE void interrupt(bool stalls)
{
    if (stalls) {
        weir_time length = random_scale(&machine.dice, 12, policy.longest_stall_scale);
        policy.excused += length;
        running->is_stalled = true;
        simulated_block(NULL, machine.now + length);
        running->is_stalled = false;
    } else {
        make_runnable(running);
        run_another();
    }
}

void simulator_step(const void *address, unsigned site, const char *function)
{
    if (UNLIKELY(!running)) /* the library's constructors and destructors */
        return;
    stack_note_floor(__builtin_frame_address(0));
    machine.now += policy.step_time;
    policy.excused += policy.step_time;
    if (UNLIKELY(++policy.steps % STEPS_TO_HASTEN == 0))
        hasten();
    /* With the site before it, so that a lock counts once for each of its users. */
    uint32_t place = ((site << 16 | running->last_site) ^ policy.salt) * UINT32_C(0x9E3779B1);
    place ^= place >> 15;
    bool stalls = place * UINT32_C(0x85EBCA6B) < policy.stall_threshold && stalls_at(place);
    running->last_site = site;
    if (UNLIKELY(--policy.turn_left <= 0 || stalls))
        interrupt(stalls);

    if (UNLIKELY(traces) && address)
        printf("%lld ns: thread %d: %s %p\n", (long long)machine.now, (int)(running - threads),
               function, address);
    if (UNLIKELY(address_is_freed(address)))
        fail("%s used memory after it was freed", function);
    if (UNLIKELY(address_is_in_dead_frame(address)))
        fail("%s used a stack frame after it had returned", function);
}

void cpu_relax(void)
{
    machine.now += policy.relax_time;
    policy.excused += policy.relax_time;
    policy.turn_left /= 2;
}

static void thread_main(struct coroutine *coroutine)
{
    struct simulated_thread *self = CONTAINER_OF(coroutine, struct simulated_thread, coroutine);
    (void)self->run(self->arg);
    if (self->farewell)
        self->farewell(self->farewell_arg);
    self->state = ENDED;
    stack_unmap(self->stack, STACK_STRIDE, 1);
    simulated_wake_all(self);
    if (self == threads && joined_count + 1 < thread_count)
        fail("leak: %d threads were never joined", thread_count - 1 - joined_count);
    if (self == threads)
        switch_to(&outside);
    run_another();
}

struct simulated_thread *simulated_start(void *(*run)(void *), void *arg)
{
    if (thread_count == MOST_THREADS)
        fail("the simulator's threads are used up");
    struct simulated_thread *thread = &threads[thread_count++];
    *thread = (struct simulated_thread){.run = run,
                                        .arg = arg,
                                        .stack = stack_map(STACK_STRIDE),
                                        .forks = initial_forks,
                                        .nice = running->nice};
    coroutine_create(&thread->coroutine, thread->stack, STACK_STRIDE, thread_main);
    make_runnable(thread);
    return thread;
}

void simulated_join(struct simulated_thread *thread)
{
    if (thread->state != ENDED)
        simulated_block(thread, WEIR_FOREVER);
    joined_count++;
}

void simulated_at_exit(void (*farewell)(void *), void *arg)
{
    running->farewell = farewell;
    running->farewell_arg = arg;
}

void **simulated_local(void)
{
    return &running->local;
}

void *simulated_stack(void)
{
    return running->stack;
}

int simulated_id(void)
{
    return (int)(running - threads) + 1;
}

weir_time simulated_cpu_time(int id)
{
    const struct simulated_thread *thread = &threads[id - 1];
    return thread->cpu_time + (thread->computing_since ? machine.now - thread->computing_since : 0);
}

bool simulated_is_blocked(int id)
{
    const struct simulated_thread *thread = &threads[id - 1];
    return thread->state == BLOCKED && !thread->is_stalled && !thread->computing_since;
}

long simulated_sleeps(int id)
{
    return threads[id - 1].sleeps;
}

int *simulated_nice(void)
{
    return &running->nice;
}

void simulated_compute(const void *object, weir_time deadline)
{
    running->computing_since = machine.now;
    simulated_block(object, deadline);
    running->cpu_time += machine.now - running->computing_since;
    running->computing_since = 0;
}

weir_time threads_excused_time(void)
{
    return policy.excused;
}

static void draw_policy(struct random *dice)
{
    memset(&policy, 0, sizeof policy);
    policy.longest_turn = (int)random_scale(dice, 2, 9);
    policy.step_time = random_scale(dice, 1, 7);
    policy.relax_time = random_scale(dice, 7, 11);
    policy.salt = (uint32_t)random_next(dice);
    policy.stall_threshold = UINT32_MAX >> random_between(dice, 3, 8);
    /* A few outlast the 100 ms after which the thread bound doubles. */
    bool stalls_long = machine.stacks_to_refuse == 0 && random_one_in(dice, 40);
    policy.longest_stall_scale = stalls_long ? 27 : random_between(dice, 14, 21);
}

void threads_run(void *(*first)(void *), void *arg)
{
    traces = getenv("SIMULATOR_TRACE") != NULL;
    draw_policy(&machine.dice);
    thread_count = runnable_count = joined_count = 0;
    next_deadline = WEIR_FOREVER;
    running = &outside;
    coroutine_adopt_thread(&outside.coroutine);
    (void)simulated_start(first, arg);
    run_another();
    running = NULL;
    totals.steps += policy.steps;
}
