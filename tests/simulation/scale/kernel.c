/* kernel.c: shares the modelled CPUs among the threads, and charges for system calls.
 *
 * A thread that is not pinned prefers the CPU that it last had, then any idle one. If its CPU is
 * busy, it queues for up to a time slice. As in a fair scheduler, a woken thread goes first if its
 * last turn was shorter than the running thread's has already been. */
#include "scale/model.h"

#define KERNEL_SLICE WEIR_MS(3)

enum { SYSTEM_CALL = 250 };

static struct cpu {
    struct simulated_thread *thread; /* NULL while it is idle */
    const struct simulated_thread *last_thread;
} cpus[MOST_CPUS];
static int queued_count;

static void give_cpu(struct simulated_thread *thread, int number)
{
    struct cpu *cpu = &cpus[number];
    bool switches = cpu->last_thread != thread;
    traffic.switches += switches;
    queued_count -= thread->state == QUEUED;
    cpu->last_thread = cpu->thread = thread;
    thread->state = RUNNING;
    thread->cpu = number;
    thread->got_cpu = machine.now;
    reschedule(thread, machine.now + thread->unpaid + (switches ? prices.context_switch : 0));
    thread->unpaid = 0;
}

static int choose_cpu(const struct simulated_thread *thread)
{
    if (thread->pin != ANY_CPU)
        return thread->pin;
    for (int step = 0; step < machine.cpus; step++) {
        int number = (thread->cpu + step) % machine.cpus;
        if (!cpus[number].thread)
            return number;
    }
    return thread->cpu;
}

static void queue(struct simulated_thread *thread)
{
    thread->state = QUEUED;
    queued_count++;
    reschedule(thread, machine.now + KERNEL_SLICE);
}

static void preempt(struct simulated_thread *thread)
{
    thread->unpaid = MAXIMUM(thread->due - machine.now, 0);
    thread->cpu_time += thread->turn = machine.now - thread->got_cpu;
    int number = choose_cpu(thread);
    if (cpus[number].thread)
        queue(thread);
    else
        give_cpu(thread, number);
}

void kernel_find_cpu(struct simulated_thread *thread)
{
    if (thread->state == BLOCKED) {
        thread->state = WOKEN;
        reschedule(thread, machine.now + prices.wake_latency);
        return;
    }
    thread->cpu = choose_cpu(thread);
    struct simulated_thread *rival = cpus[thread->cpu].thread;
    if (rival && thread->state == WOKEN && thread->turn >= machine.now - rival->got_cpu) {
        queue(thread);
        return;
    }
    if (rival)
        preempt(rival);
    give_cpu(thread, thread->cpu);
}

/* The one that has queued longest, of those that may run on that CPU. */
static struct simulated_thread *next_for_cpu(int number)
{
    struct simulated_thread *next = NULL;
    for (int i = 0; queued_count > 0 && i < thread_count; i++) {
        struct simulated_thread *thread = &threads[i];
        if (thread->state == QUEUED && (thread->pin == ANY_CPU || thread->pin == number) &&
            (!next || thread->due < next->due))
            next = thread;
    }
    return next;
}

static void vacate(int number)
{
    cpus[number].thread = NULL;
    struct simulated_thread *next = next_for_cpu(number);
    if (next)
        give_cpu(next, number);
}

void kernel_leave_cpu(void)
{
    running->cpu_time += running->turn = machine.now - running->got_cpu;
    vacate(running->cpu);
}

/* Nobody else may run between the caller's last test and its sleep, so it does not catch up. */
void simulated_block(const void *object, weir_time deadline)
{
    machine.now += SYSTEM_CALL;
    kernel_leave_cpu();
    running->state = BLOCKED;
    running->object = object;
    step_aside(MAXIMUM(deadline, machine.now));
}

static void wake(const void *object, int most)
{
    catch_up();
    int woken = 0;
    for (int i = 0; i < thread_count && woken < most; i++) {
        /* The search starts at a different thread each time, so that none starves. */
        struct simulated_thread *thread = &threads[(i + traffic.wakes) % thread_count];
        if (thread->state == BLOCKED && thread->object == object) {
            thread->state = WOKEN;
            reschedule(thread, machine.now + woken++ * prices.wake + prices.wake_latency);
        }
    }
    traffic.wakes += woken;
    spend(woken > 0 ? woken * prices.wake : SYSTEM_CALL);
}

void simulated_wake_one(const void *object)
{
    wake(object, 1);
}

void simulated_wake_all(const void *object)
{
    wake(object, thread_count);
}

void simulated_yield(void)
{
    spend(2 * (weir_time)SYSTEM_CALL);
    const struct simulated_thread *next = next_for_cpu(running->cpu);
    if (!next || next->cpu != running->cpu)
        return;
    kernel_leave_cpu();
    running->state = QUEUED;
    queued_count++;
    step_aside(machine.now + KERNEL_SLICE);
}

/* Another thread moves when it next looks for a CPU, or at once if it is running. */
void simulated_pin(int id, int cpu)
{
    struct simulated_thread *thread = &threads[id - 1];
    spend(prices.pin);
    thread->pin = cpu == ANY_CPU ? ANY_CPU : cpu % machine.cpus;
    if (thread->pin == ANY_CPU || thread->pin == thread->cpu)
        return;
    if (thread == running) {
        kernel_leave_cpu();
        running->state = WOKEN;
        step_aside(machine.now + prices.wake_latency);
    } else if (thread->state == RUNNING) {
        int number = thread->cpu;
        thread->unpaid = MAXIMUM(thread->due - machine.now, 0);
        vacate(number);
        thread->state = WOKEN;
        reschedule(thread, machine.now + prices.wake_latency);
    } else if (thread->state == QUEUED && !cpus[thread->pin].thread) {
        give_cpu(thread, thread->pin);
    }
}

int simulated_id(void)
{
    return (int)(running - threads) + 1;
}

weir_time simulated_cpu_time(int id)
{
    spend(SYSTEM_CALL);
    const struct simulated_thread *thread = &threads[id - 1];
    return thread->cpu_time + (thread->state == RUNNING ? machine.now - thread->got_cpu : 0);
}

bool simulated_is_blocked(int id)
{
    return threads[id - 1].state == BLOCKED;
}

long simulated_sleeps(int id)
{
    (void)id;
    return 0;
}

int *simulated_nice(void)
{
    static int nice;
    return &nice;
}

int simulated_cpu(int count)
{
    return running->cpu < count ? running->cpu : ANY_CPU;
}

/* Linux serves one membarrier at a time in the whole system. The others spin for its mutex. */
void simulated_interrupt_all(void)
{
    static weir_time free_at;
    if (thread_count == 1) /* as when the first pool registers */
        return;
    traffic.barriers++;
    catch_up();
    weir_time queued = MAXIMUM(free_at - machine.now, 0);
    free_at = machine.now + queued + prices.barrier;
    spend(queued);
    for (const struct cpu *cpu = cpus; cpu < cpus + machine.cpus; cpu++) {
        if (cpu->thread && cpu->thread != running)
            reschedule(cpu->thread, cpu->thread->due + prices.interrupt);
    }
    spend(prices.barrier);
}
