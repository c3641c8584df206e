/* model_host.c: runs the shapes on the modelled CPUs. */
#include "scale/model.h"

const char host_label[] = "MODELLED";
const int host_repeats = 1;

static void *call_first(void *run)
{
    (*(void (**)(void))run)();
    return NULL;
}

void host_boot(int cpus, void (*run)(void))
{
    machine = (struct machine){.now = WEIR_SECONDS(1),
                               .cpus = cpus,
                               .caches_blocks = true,
                               .barriers_left = -1,
                               .keeps_barrier = true};
    stacks_reset();
    caches_boot();
    threads_run(call_first, &run);
}

weir_time host_now(void)
{
    return machine.now;
}

int host_cpu(void)
{
    return running->cpu;
}

void host_pin(int cpu)
{
    simulated_pin(simulated_id(), cpu);
}

struct host_thread *host_start(void *(*run)(void *), void *arg)
{
    return (struct host_thread *)simulated_start(run, arg);
}

void host_compute(weir_time duration)
{
    spend(duration);
}

void host_sleep(weir_time duration)
{
    simulated_block(NULL, machine.now + duration);
}
