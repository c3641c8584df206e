/* placement.c: hardware/placement.h for a machine with no topology. */
#include "simulator/simulator.h"

#include "hardware/placement.h"

struct placement {
    int workers;
    uint16_t ring[]; /* the workers, twice over, so that each one's successors lie in a row */
};

int placement_create(struct placement **placement, int workers, weir_pinning pinning)
{
    (void)pinning;
    if (workers <= 0)
        return -EINVAL;
    *placement = heap_allocate(sizeof **placement + sizeof(uint16_t) * 2 * workers, __FILE__);
    (*placement)->workers = workers;
    for (int i = 0; i < 2 * workers; i++)
        (*placement)->ring[i] = (uint16_t)(i % workers);
    return 0;
}

int placement_create_default(struct placement **placement)
{
    return placement_create(placement, 0, WEIR_PIN_AUTO);
}

void placement_destroy(struct placement *placement)
{
    heap_free(placement);
}

int placement_workers(const struct placement *placement)
{
    return placement->workers;
}

bool placement_has_chosen_workers(const struct placement *placement)
{
    (void)placement;
    return machine.chooses_workers;
}

void placement_set_active(struct placement *placement, int active)
{
    (void)placement, (void)active;
}

int placement_cpus(const struct placement *placement)
{
    (void)placement;
    return machine.cpus;
}

void placement_bind(const struct placement *placement, int worker)
{
    (void)placement;
    simulated_pin(simulated_id(), MAXIMUM(worker, ANY_CPU));
}

void placement_move(const struct placement *placement, int os_id, int worker)
{
    (void)placement;
    simulated_pin(os_id, MAXIMUM(worker, ANY_CPU));
}

void placement_watch_mask(struct placement *placement)
{
    (void)placement;
}

void placement_unwatch_mask(struct placement *placement)
{
    (void)placement;
}

bool placement_mask_has_changed(struct placement *placement)
{
    (void)placement;
    return false;
}

int placement_workers_allowed(struct placement *placement)
{
    return placement->workers;
}

void placement_unbind(const struct placement *placement)
{
    (void)placement;
    simulated_pin(simulated_id(), ANY_CPU);
}

const uint16_t *placement_steal_order(const struct placement *placement, int worker)
{
    return &placement->ring[worker + 1];
}

int placement_nearest_worker(const struct placement *placement)
{
    return simulated_cpu(placement->workers);
}

void placement_before_fork(void)
{
}

void placement_after_fork(void)
{
}
