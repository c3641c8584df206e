/* host.c: program/host.h on the simulator. Each run starts as a new process would, so that its seed
 * replays it whatever ran before. */
#include "simulator/simulator.h"

#include "base/thread.h"
#include "platform/os_thread.h"
#include "platform/stack.h"
#include "pool/overdraft.h"
#include "program/host.h"
#include "simulator/memory.h"
#include "workers/threads.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Longer than a blocking thread lingers, and than any stall. */
#define TIME_TO_REST WEIR_SECONDS(100)

const char host_replay_command[] = "tools/soak replay";

/* The build puts all the library's variables in this section. */
extern char __start_library_data[], __stop_library_data[];

static void reset_library(void)
{
    static char *initial;
    size_t size = (uintptr_t)__stop_library_data - (uintptr_t)__start_library_data;
    if (!initial) {
        if (!(initial = malloc(size)))
            fail("the system has no memory for the simulator");
        memcpy(initial, __start_library_data, size);
    }
    memcpy(__start_library_data, initial, size);
}

static void draw_machine(uint64_t seed)
{
    struct random *dice = &machine.dice;
    machine = (struct machine){.dice = {~seed}, .now = WEIR_SECONDS(1)};
    machine.cpus = 1 << random_between(dice, 0, 6);
    machine.caches_blocks = random_one_in(dice, 8);
    machine.is_debug_build = random_one_in(dice, 16);
    machine.wakes_spuriously = random_one_in(dice, 8);
    machine.barriers_left = random_one_in(dice, 6) ? random_between(dice, 0, 2) : -1;
    machine.stacks_to_refuse = random_one_in(dice, 8) ? random_between(dice, 1, 8) : 0;
    machine.threads_to_refuse = random_one_in(dice, 8) ? random_between(dice, 1, 8) : 0;
    machine.hides_thread_states = random_one_in(dice, 16);
    machine.chooses_workers = random_one_in(dice, 2);
    machine.keeps_barrier = machine.barriers_left <= 0;
}

static void *call_program(void *run)
{
    (*(void (**)(void))run)();
    return NULL;
}

/* Thread records are kept for good. */
static void free_thread_records(void)
{
    for (struct thread *thread = thread_newest(), *next; thread; thread = next) {
        next = thread->next;
        if (thread->in_use || thread->token_listeners || thread->woken)
            fail("leak: a thread record is still in use");
        heap_free(thread);
    }
}

static void *first_thread_main(void *run)
{
    simulated_join(simulated_start(call_program, run));
    free_thread_records();
    return NULL;
}

void host_run(uint64_t seed, void (*run)(void))
{
    reset_library();
    heap_reset();
    stacks_reset();
    draw_machine(seed);
    threads_run(first_thread_main, &run);
    heap_audit();
    stacks_audit();
    events_audit();
}

void host_report(void)
{
    printf("simulated: %" PRIu64 " steps, %" PRIu64 " switches\n", totals.steps, totals.switches);
}

struct host_thread *host_start(void *(*run)(void *), void *arg)
{
    return (struct host_thread *)simulated_start(run, arg);
}

void host_join(struct host_thread *thread)
{
    simulated_join((struct simulated_thread *)thread);
}

void **host_local(void)
{
    return simulated_local();
}

size_t host_free_stack(void)
{
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)simulated_stack();
    return left < STACK_STRIDE ? left - STACK_GUARD_SIZE : 0;
}

void host_nice(void)
{
    ++*simulated_nice();
}

bool host_is_niced(void)
{
    return *simulated_nice() > 0;
}

void host_compute(weir_time duration)
{
    simulated_compute(NULL, machine.now + duration);
}

void host_sleep(weir_time duration)
{
    os_thread_sleep(duration);
}

void host_await(atomic_int *count, int wanted)
{
    while (*count < wanted)
        simulated_compute(count, WEIR_FOREVER);
}

void host_raise(atomic_int *count)
{
    ++*count;
    simulated_wake_all(count);
}

int host_open_event(void)
{
    return event_open();
}

void host_set_event(int event)
{
    (void)event_write(event);
}

void host_close_event(int event)
{
    event_close(event);
}

/* Threads change only inside weir. */
void host_lock(void)
{
}

void host_unlock(void)
{
}

void host_expect_rest(void)
{
    os_thread_sleep(TIME_TO_REST);
    if (!threads_are_at_rest())
        fail("an idle pool is still using the CPU");
}

bool host_keeps_barrier(void)
{
    return machine.keeps_barrier;
}

bool host_keeps_time(void)
{
    return machine.threads_to_refuse == 0 && machine.stacks_to_refuse == 0 &&
           !machine.hides_thread_states;
}

weir_time host_excused_time(void)
{
    return threads_excused_time();
}

int host_first_thread_bound(void)
{
    return FIRST_SPARE_BOUND;
}

int host_most_overdrafts(void)
{
    return MOST_OVERDRAFTS;
}

bool host_chooses_workers(void)
{
    return machine.chooses_workers;
}

void host_limit_threads(int limit)
{
    if (limit)
        os_thread_sleep(WEIR_SECONDS(1));
    machine.thread_limit = limit;
}
