/* threads.c: the model's threads, and the agenda that says which to simulate next. */
#include "scale/model.h"

#include "base/thread.h"
#include "platform/stack.h"
#include "simulator/memory.h"

enum {
    MOST_THREADS = 4096,
    /* A thread may run this far ahead, which spares the real machine many switches. */
    LEEWAY = 20,
    /* Stacks that all began at one offset would fight over a few sets of the real cache. */
    STACK_STAGGER = 17 * CACHE_SPAN,
    STACK_STAGGERS = 32
};

#define LONGEST_RUN WEIR_SECONDS(10)

struct machine machine;
__thread struct weir_forks_ *simulated_forks WEIR_TLS_MODEL_;
extern const struct weir_forks_ initial_forks;

struct simulated_thread *running, threads[MOST_THREADS];
int thread_count;

/* A binary heap of every thread but the running one, with the earliest on top. */
static struct appointment {
    weir_time due;
    struct simulated_thread *thread;
} agenda[MOST_THREADS + 1];
static int agenda_size;

static void agenda_move(int from, int to)
{
    agenda[to] = agenda[from];
    agenda[to].thread->place = to;
}

/* Puts the thread in the hole at `place`, or as far above or below it as the order needs. */
static void agenda_settle(struct simulated_thread *thread, int place)
{
    for (; place > 0 && agenda[(place - 1) / 2].due > thread->due; place = (place - 1) / 2)
        agenda_move((place - 1) / 2, place);
    for (int child; (child = 2 * place + 1) < agenda_size; place = child) {
        child += (child + 1 < agenda_size) & (agenda[child + 1].due < agenda[child].due);
        if (agenda[child].due >= thread->due)
            break;
        agenda_move(child, place);
    }
    agenda[place] = (struct appointment){thread->due, thread};
    thread->place = place;
}

void reschedule(struct simulated_thread *thread, weir_time due)
{
    thread->due = due;
    agenda_settle(thread, thread->place);
}

static void switch_to(struct simulated_thread *next)
{
    struct simulated_thread *previous = running;
    machine.now = next->due;
    if (next == previous)
        return;
    previous->record = current_thread;
    previous->error = errno;
    current_thread = next->record;
    errno = next->error;
    simulated_forks = &next->forks;
    running = next;
    coroutine_switch(&previous->coroutine, &next->coroutine);
}

void step_aside(weir_time due)
{
    running->due = due;
    struct simulated_thread *next = agenda[0].thread;
    if (agenda_size > 0 && next->state == RUNNING && next->due <= due) {
        agenda_settle(running, 0);
        switch_to(next);
        return;
    }
    agenda_settle(running, agenda_size++);
    while ((next = agenda[0].thread)->state != RUNNING) {
        if (next->due > LONGEST_RUN)
            fail("hang: the shape has not ended");
        machine.now = next->due;
        kernel_find_cpu(next);
    }
    if (--agenda_size > 0)
        agenda_settle(agenda[agenda_size].thread, 0);
    switch_to(next);
}

void catch_up(void)
{
    if (agenda_size > 0 && agenda[0].due < machine.now - LEEWAY)
        step_aside(machine.now);
}

void spend(weir_time duration)
{
    machine.now += duration;
    catch_up();
}

static void thread_main(struct coroutine *coroutine)
{
    struct simulated_thread *self = CONTAINER_OF(coroutine, struct simulated_thread, coroutine);
    (void)self->run(self->arg);
    if (self->farewell)
        self->farewell(self->farewell_arg);
    simulated_wake_all(self);
    kernel_leave_cpu();
    self->state = ENDED;
    step_aside(WEIR_FOREVER);
}

/* As in Linux, a new thread inherits its creator's pin. */
struct simulated_thread *simulated_start(void *(*run)(void *), void *arg)
{
    spend(prices.start);
    if (thread_count == MOST_THREADS)
        fail("the model's threads are used up");
    struct simulated_thread *thread = &threads[thread_count++];
    *thread = (struct simulated_thread){.due = machine.now + prices.wake_latency,
                                        .state = WOKEN,
                                        .cpu = running->cpu,
                                        .pin = running->pin,
                                        .turn = WEIR_FOREVER,
                                        .run = run,
                                        .arg = arg,
                                        .forks = initial_forks};
    coroutine_create(&thread->coroutine, stack_map(STACK_STRIDE),
                     STACK_STRIDE - (size_t)(thread_count % STACK_STAGGERS) * STACK_STAGGER,
                     thread_main);
    agenda_settle(thread, agenda_size++);
    return thread;
}

void simulated_join(struct simulated_thread *thread)
{
    if (thread->state != ENDED)
        simulated_block(thread, WEIR_FOREVER);
}

void simulated_at_exit(void (*farewell)(void *), void *arg)
{
    running->farewell = farewell;
    running->farewell_arg = arg;
}

void threads_run(void *(*first)(void *), void *arg)
{
    static struct simulated_thread outside = {.state = ENDED, .pin = ANY_CPU};
    running = &outside;
    coroutine_adopt_thread(&outside.coroutine);
    (void)simulated_start(first, arg);
    step_aside(WEIR_FOREVER);
}
