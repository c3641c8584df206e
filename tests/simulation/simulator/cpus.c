/* cpus.c: the simulator has no CPUs. Any thread may run at any time, and may be anywhere. */
#include "simulator/simulator.h"

void simulated_pin(int id, int cpu)
{
    (void)id, (void)cpu;
}

int simulated_cpu(int count)
{
    return random_between(&machine.dice, ANY_CPU, count - 1);
}

void simulated_yield(void)
{
    simulated_block(NULL, machine.now + WEIR_US(1));
}

void simulated_interrupt_all(void)
{
}
